/* Any graph file, and after a form feed any table, is refused with a cause, or else compiles, runs and reloads. */
#include <stdlib.h>
#include <string.h>
#include <troupe/call.h>
#include <troupe/object.h>

#include "server/graph/loader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void draw(void *user, const tr_graph *graph, bool expanded) {
    (void)user, (void)expanded;
    tr_string drawing = {0};
    tr_graph_to_dot(graph, &drawing);
    tr_string_free(&drawing);
}

static void run_each_function(tr_heap *heap, const tr_class *cls) {
    void *object = tr_object_create(heap, cls, (tr_ref){0}, (tr_name){0});
    for (uint32_t i = 0; i < cls->function_count && i < 4; i++) {
        tr_frame frame;
        if (tr_frame_init(&frame, cls->functions[i], NULL, NULL) != TR_OK) abort();
        tr_call call = tr_frame_call(&frame, object, heap, NULL);
        tr_call_run(&call);
        tr_frame_destroy(&frame);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *feed = size ? memchr(text, '\f', size) : NULL;
    size_t graph_size = feed ? (size_t)(feed - text) : size, table_size = feed ? size - graph_size - 1 : 0;
    const tr_graph_file items[] = {{"a.graph.json", text, graph_size},
                                   {"t.csv", feed ? feed + 1 : "", table_size},
                                   {"t.json", feed ? feed + 1 : "", table_size}};
    tr_graph_files files = {items, 3};
    tr_error error = {0};
    tr_graph_set *set = tr_graph_set_load(&(tr_graph_options){.inspect = draw}, files, &error);
    if (!set && !error.message[0]) abort();
    if (!set) return 0;

    tr_graph_revision *same = tr_graph_set_revise(set, files, NULL);
    if (!same) abort();
    tr_graph_set_install(set, same);
    tr_heap *heap = tr_heap_create(NULL);
    const tr_registry *registry = tr_graph_set_registry(set);
    run_each_function(heap, tr_registry_class_at(registry, tr_registry_class_count(registry) - 1));
    tr_heap_destroy(heap);
    tr_graph_set_destroy(set);
    return 0;
}
