/* Incremental mark and sweep, with an incremental-update write barrier. A marked object that is touched is scanned
 * again, and the sweep goes on only while nothing waits to be scanned. So whatever it kills is out of every root's
 * reach at that moment. */
#include <assert.h>

#include "reflect/heap.h"
#include "reflect/value_internal.h"

enum { FIRST_COLLECTION_AT = 256, WORK_PER_STEP = 64 };

static bool is_marked(const tr_heap *heap, const tr_object *object) {
    return (object->flags & TR_OBJECT_MARK) == heap->collector.mark;
}

static void enqueue(tr_heap *heap, tr_object *object) {
    object->flags = (object->flags & ~(uint32_t)TR_OBJECT_MARK) | heap->collector.mark | TR_OBJECT_QUEUED;
    tr_vector_push(&heap->collector.queue, object->ref);
}

void tr_collector_notice(tr_heap *heap, tr_object *object) {
    if (object->flags & TR_OBJECT_QUEUED) return;
    if (!is_marked(heap, object) && !(object->flags & TR_OBJECT_ROOT)) return;
    enqueue(heap, object);
    heap->collector.backlog += 3; /* its scan, and if it is new, its turn under both cursors */
}

void tr_object_set_root(const void *target, bool root) {
    tr_object *object = (tr_object *)target;
    tr_heap *heap = object->heap;
    if (!heap || object->flags & TR_OBJECT_KILLED || root == ((object->flags & TR_OBJECT_ROOT) != 0)) return;
    object->flags ^= TR_OBJECT_ROOT;
    heap->roots = root ? heap->roots + 1 : heap->roots - 1;
    if (root && heap->collector.running) tr_collector_notice(heap, object);
}

static void reach(void *heap, const void *ref) {
    tr_object *object = (tr_object *)tr_heap_get(heap, *(const tr_ref *)ref, NULL);
    if (object && !is_marked(heap, object)) enqueue(heap, object);
}

static void scan(tr_heap *heap, tr_ref ref) {
    tr_object *object = (tr_object *)tr_heap_get(heap, ref, NULL);
    if (!object) return;
    object->flags &= ~(uint32_t)TR_OBJECT_QUEUED;
    reach(heap, &object->outer);
    const tr_visitor visitor = {TR_KIND_REF, reach, heap};
    const tr_property_list *referring = &tr_class_record_of(object->cls)->referring;
    for (uint32_t i = 0; i < referring->count; i++) {
        tr_value_visit(referring->items[i]->type, tr_member_at(object, referring->items[i]), &visitor);
    }
}

static tr_object *unmarked_at(const tr_heap *heap, uint32_t index) {
    tr_object *object = heap->slots.items[index].object;
    return object && !is_marked(heap, object) ? object : NULL;
}

static void work_once(tr_heap *heap) {
    tr_collector *collector = &heap->collector;
    if (collector->queue.count) {
        scan(heap, tr_vector_pop(&collector->queue));
    } else if (collector->root_cursor < heap->slots.count) {
        tr_object *object = unmarked_at(heap, collector->root_cursor++);
        if (object && object->flags & TR_OBJECT_ROOT) enqueue(heap, object);
    } else if (collector->sweep_cursor < heap->slots.count) {
        const tr_object *garbage = unmarked_at(heap, collector->sweep_cursor++);
        assert(!garbage || !(garbage->flags & (TR_OBJECT_ROOT | TR_OBJECT_QUEUED)));
        tr_object_kill(garbage);
        tr_heap_reclaim(heap);
    } else {
        collector->running = false;
        collector->survivors = heap->living - heap->roots;
    }
}

static void begin_if_due(tr_heap *heap) {
    tr_collector *collector = &heap->collector;
    uint32_t mortal = heap->living - heap->roots;
    collector->survivors = TR_MIN(collector->survivors, mortal);
    bool doubled = mortal >= TR_MAX((uint64_t)collector->survivors * 2, FIRST_COLLECTION_AT);
    collector->running = doubled || (collector->requested && mortal > 0);
    collector->requested = false;
    if (!collector->running) return;
    collector->mark ^= TR_OBJECT_MARK;
    collector->root_cursor = collector->sweep_cursor = 0;
}

void tr_heap_request_collection(tr_heap *heap) {
    heap->collector.requested = true;
}

static void work(tr_heap *heap, uint64_t units) {
    for (uint64_t i = 0; i < units && heap->collector.running; i++) work_once(heap);
}

static bool is_spent(const tr_budget *budget, uint64_t start_ns, uint64_t work_done) {
    if (!budget) return false;
    return budget->now_ns ? budget->now_ns(budget->user) - start_ns >= budget->duration_ns : work_done >= budget->work;
}

bool tr_heap_collect(tr_heap *heap, const tr_budget *budget) {
    tr_collector *collector = &heap->collector;
    tr_heap_reclaim(heap);
    if (!collector->running) begin_if_due(heap);
    if (!collector->running) return true;

    uint64_t start_ns = budget && budget->now_ns ? budget->now_ns(budget->user) : 0;
    uint64_t backlog = collector->backlog, done = 0;
    collector->backlog = 0;
    work(heap, backlog);
    do {
        work(heap, WORK_PER_STEP);
        done += WORK_PER_STEP;
    } while (collector->running && !is_spent(budget, start_ns, done));
    return !collector->running;
}
