/* What the generated code does, once it is compiled and loaded. */
#include "sample.generated.h"
#include "tests/support/unit.h"

static int32_t host = 42;
static tr_heap *heap;
static Box *box;
static Chest *chest;

static int make_objects(void **state) {
    (void)state;
    heap = tr_heap_create(&host);
    box = tr_object_create(heap, TR_CLASS(Box), (tr_ref){0}, (tr_name){0});
    chest = tr_object_create(heap, TR_CLASS(Chest), (tr_ref){0}, (tr_name){0});
    return 0;
}

static int free_objects(void **state) {
    (void)state;
    tr_heap_destroy(heap);
    return 0;
}

static tr_status call(const tr_function *function, void *self, void *const *args, void *result) {
    return tr_call_run(&(tr_call){.function = function, .self = self, .args = args, .result = result, .heap = heap});
}

TEST(descriptors_have_the_compilers_layout) {
    assert_int_equal(TR_CLASS(Chest)->size, sizeof(Chest));
    assert_ptr_equal(TR_CLASS(Chest)->parent, TR_CLASS(Box));
    assert_int_equal(tr_class_find_property(TR_CLASS(Chest), "uses")->offset, offsetof(Chest, uses));
    assert_string_equal(tr_class_find_property(TR_CLASS(Box), "grid")->type->name, "uint8[2][3]");
    assert_string_equal(tr_class_find_property(TR_CLASS(Box), "rows")->type->name, "array<array<float>>");
    assert_int_equal(TR_TYPE(Mood)->size, 1);
    assert_int_equal(tr_enum_find_name(TR_TYPE(Mood)->enumeration, "Song")->value, 5);
    assert_null(tr_struct_find_property(TR_TYPE(Note)->structure, "unreflected"));
    assert_true(tr_class_implements(TR_CLASS(Chest), Usable_interface()));
}

TEST(doc_comments_and_keys_become_metadata) {
    assert_string_equal(tr_meta_find(&TR_TYPE(Score)->structure->meta, "ToolTip"), "A number of points.");
    assert_string_equal(tr_meta_find(&tr_class_find_property(TR_CLASS(Box), "health")->meta, "ToolTip"),
                        "What is left.");
    assert_string_equal(tr_class_meta(TR_CLASS(Box), "Shelf"), "top");
    const tr_function *dice = TR_FUNCTION(Dice_GetRandomCharacter);
    assert_string_equal(dice->scope, "Dice");
    assert_string_equal(tr_meta_find(&dice->meta, "Category"), "Math|Random");
    assert_int_equal(*(const int32_t *)dice->params[1]->default_value, 126);
    assert_string_equal(TR_FUNCTION(Box_is_even)->name, "IsEven");
}

TEST(defaults_of_every_kind_reach_new_objects) {
    assert_int_equal(box->health, 25);
    assert_near(box->depth, 1.5, 0);
    assert_int_equal(box->mood, MOOD_RAIN);
    assert_int_equal(box->grid[1][2], 6);
    assert_near(box->place.y, 2, 0);
    assert_true(box->serial == UINT64_MAX);
    assert_ptr_equal(box->copy_class, TR_CLASS(Chest));
    assert_string_equal(tr_string_text(&Box_notes_at(box, 0)->who), "first");
    assert_int_equal(*Box_knocks_find(box, "a"), 1);
    assert_string_equal(tr_string_text(&Box_notes_add(box)->who), "nobody \"at all\"");
}

TEST(class_specifiers_change_inherited_defaults) {
    assert_false(box->sealed_shut);
    assert_true(chest->base.sealed_shut);
    assert_int_equal(chest->base.health, 7);
    assert_int_equal(chest->base.mood, MOOD_SONG);
}

TEST(accessors_are_typed_and_bounded) {
    *Note_tags_add(Box_notes_insert(box, 0)) = tr_name_intern("new");
    assert_int_equal(Box_notes_count(box), 2);
    assert_int_equal(Note_tags_count(Box_notes_edit(box, 0)), 1);
    assert_null(Box_notes_at(box, 2));
    assert_true(Box_notes_remove(box, 1));

    *Box_knocks_put(box, "b") += 5;
    assert_true(Box_knocks_remove(box, "a"));
    assert_string_equal(tr_string_text(Box_knocks_key_at(box, 0)), "b");
    assert_int_equal(*Box_knocks_value_at(box, 0), 5);

    assert_true(Box_moods_add(box, MOOD_SONG));
    assert_false(Box_moods_add(box, MOOD_SONG));
    assert_false(Box_moods_has(box, MOOD_RAIN));
}

TEST(a_reference_lapses_with_its_target) {
    assert_null(Box_holder_get(box));
    Box_holder_set(box, chest);
    assert_ptr_equal(Box_holder_edit(box), chest);
    tr_object_kill(chest);
    assert_null(Box_holder_get(box));
}

TEST(an_event_runs_the_override_which_can_call_its_parent) {
    assert_int_equal(Box_Shake(box, 1), 24);
    assert_int_equal(Box_Shake(&chest->base, 1), 5);
    assert_near(Box_Imagine(box), 0, 0);
    assert_near(Box_Imagine(&chest->base), 4, 0);
}

TEST(objects_strings_and_outputs_pass_through_an_event) {
    float confidence = 0;
    assert_ptr_equal(Box_Choose(box, &chest->base, "other", &confidence), chest);
    assert_near(confidence, 0.75, 0);
    assert_null(Box_Choose(box, NULL, "other", &confidence));
}

TEST(an_interface_dispatches_to_the_class_or_its_own_default) {
    assert_int_equal(Usable_Use((Usable *)chest, 3), 3);
    assert_true(Usable_IsReady((const Usable *)chest));
}

static const tr_function *sent;

static tr_status refuse(tr_call *outgoing, tr_reply reply) {
    (void)reply;
    sent = outgoing->function;
    return TR_ERR_FULL;
}

static void keep_answer(void *user, tr_status status, const tr_string *result) {
    tr_string_set(user, status == TR_OK ? tr_string_text(result) : "failed");
}

TEST(calling_an_rpc_by_name_sends_it) {
    tr_heap_set_rpc_sender(heap, refuse);
    Box_Unlock(box, 9);
    assert_ptr_equal(sent, TR_FUNCTION(Box_Unlock));
    assert_int_equal(box->last_code, 0);
    assert_int_equal(Box_Ask_Send(box, "lost", NULL, keep_answer, NULL), TR_ERR_FULL);
}

TEST(without_a_sender_an_rpc_runs_here_and_replies) {
    Box_Unlock(&chest->base, 9);
    assert_int_equal(chest->base.last_code, 1009);
    assert_int_equal(Box_Chime_Send(box, Box_notes_at(box, 0)), TR_OK);

    tr_string answer = {0};
    assert_int_equal(Box_Ask_Send(box, "health", &chest->base, keep_answer, &answer), TR_OK);
    assert_string_equal(tr_string_text(&answer), "health 7");
    tr_string_free(&answer);
    answer = Box_Ask(box, "health", &chest->base);
    assert_string_equal(tr_string_text(&answer), "health 7");
    tr_string_free(&answer);
}

TEST(a_validator_denies_for_subclasses_too) {
    int32_t code = -1;
    tr_call attempt = {.function = TR_FUNCTION(Chest_Unlock), .self = chest, .args = (void *[]){&code}};
    assert_int_equal(attempt.function->validate(&attempt), TR_ERR_DENIED);
    code = 1;
    assert_int_equal(attempt.function->validate(&attempt), TR_OK);
}

TEST(thunks_write_out_and_ref_parameters) {
    float width = 0, total = 1;
    assert_int_equal(call(TR_FUNCTION(Box_Measure), box, (void *[]){&width, &total}, NULL), TR_OK);
    assert_near(width, 1.5, 0);
    assert_near(total, 2.5, 0);
    assert_true(TR_FUNCTION(Box_Measure)->params[0]->flags & TR_PARAM_OUT);
    assert_true(TR_FUNCTION(Box_Measure)->params[1]->flags & TR_PARAM_REF);
}

TEST(thunks_supply_what_is_not_reflected_and_return_the_status) {
    assert_int_equal(TR_FUNCTION(Box_Fill)->param_count, 1);
    assert_int_equal(call(TR_FUNCTION(Box_Fill), box, (void *[]){&chest->base.base.ref}, NULL), TR_OK);
    assert_int_equal(chest->base.health, host);
    assert_int_equal(call(TR_FUNCTION(Box_Fill), box, (void *[]){&(tr_ref){0}}, NULL), TR_ERR_NOT_FOUND);
}

TEST(static_inline_and_custom_thunks_run) {
    Score score = {3};
    assert_int_equal(call(TR_FUNCTION(Score_AddInt), NULL, (void *[]){&score, &host}, &score), TR_OK);
    assert_int_equal(score.value, 45);

    int32_t count = 0;
    tr_call counting = {.function = TR_FUNCTION(Bag_Count), .args = (void *[]){&box->notes}, .result = &count};
    counting.types = (const tr_type *[]){Box_notes_type()};
    assert_int_equal(tr_call_run(&counting), TR_OK);
    assert_int_equal(count, 1);

    tr_string text = {0};
    assert_int_equal(call(TR_FUNCTION(Dice_GetRandomCharacter), NULL, (void *[]){&host, &host}, &text), TR_OK);
    assert_string_equal(tr_string_text(&text), "same");
    tr_string_free(&text);
}

TEST(delegates_are_raised_with_typed_arguments) {
    assert_int_equal(tr_multicast_add(TR_TYPE(OnOpened), &box->on_opened, chest, "Hear", NULL), TR_OK);
    assert_int_equal(OnOpened_Broadcast(heap, &box->on_opened, 10, "abc"), TR_OK);
    assert_int_equal(chest->base.last_code, 13);

    bool even = false;
    assert_int_equal(OnAsked_Execute(heap, &box->on_asked, 2, &even), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_delegate_bind(TR_TYPE(OnAsked), &box->on_asked, chest, "IsEven", NULL), TR_OK);
    assert_int_equal(OnAsked_Execute(heap, &box->on_asked, 2, &even), TR_OK);
    assert_true(even);
}

#define WITH_OBJECTS(test) cmocka_unit_test_setup_teardown(test, make_objects, free_objects)

static Locker *make_locker(void) {
    return tr_object_create(heap, TR_CLASS(Locker), (tr_ref){0}, (tr_name){0});
}

/* AddressSanitizer checks that what is overwritten is freed, once. */
TEST(an_assigned_string_parameter_is_copied) {
    Locker *locker = make_locker(), *twin = make_locker();
    tr_string given = {0}, echo = {0};
    static const char *const titles[] = {"first", "", "third"};
    for (size_t i = 0; i < 3; i++) {
        tr_string_set(&given, titles[i]);
        tr_string result = Locker_Rename(locker, given, twin, &echo);
        tr_string_set(&given, "other");
        assert_string_equal(tr_string_text(&locker->title), titles[i]);
        assert_string_equal(tr_string_text(&twin->title), titles[i]);
        assert_string_equal(tr_string_text(&echo), titles[i]);
        assert_string_equal(tr_string_text(&result), titles[i]);
        tr_string_free(&result);
    }
    assert_string_equal(tr_string_text(&twin->motto), "third too");

    tr_string own = Locker_Rename(locker, locker->title, NULL, &echo);
    assert_string_equal(tr_string_text(&locker->title), "third");
    tr_string_free(&own);
    tr_string_free(&given);
    tr_string_free(&echo);
}

TEST(assigned_containers_and_their_items_are_copied) {
    Locker *locker = make_locker(), *source = make_locker();
    tr_string_set(&Locker_notes_add(source)->who, "ann");
    tr_string_set(&Locker_notes_add(source)->who, "bob");
    *Locker_knocks_put(source, "ann") = 3;
    char motto[] = "+ change them";
    Locker_Stock(locker, motto, source->notes, &source->knocks);
    assert_int_equal(Locker_notes_count(locker), 1);
    assert_int_equal(*Locker_knocks_find(locker, "ann"), 4);
    assert_int_equal(Locker_notes_count(source), 2);
    assert_int_equal(*Locker_knocks_find(source, "ann"), 3);

    motto[0] = '=';
    Locker_Stock(locker, motto, source->notes, &source->knocks);
    motto[0] = '?';
    tr_object_kill(source);
    tr_heap_reclaim(heap);
    assert_string_equal(tr_string_text(&locker->motto), "= change them");
    assert_string_equal(tr_string_text(&locker->note.who), "ann");
    assert_string_equal(tr_string_text(&Locker_notes_at(locker, 1)->who), "bob");
    assert_int_equal(*Locker_knocks_find(locker, "ann"), 3);
}

#define IS_CONST(pointer) _Generic(pointer, const void *: true, void *: false)

TEST(a_lookup_is_as_const_as_its_container) {
    const Box *seen = box;
    assert_true(IS_CONST(tr_array_at(Box_notes_type(), &seen->notes, 0)));
    assert_true(IS_CONST(tr_map_find(Box_knocks_type(), &seen->knocks, NULL)));
    assert_true(IS_CONST(tr_map_value_at(Box_knocks_type(), &seen->knocks, 0)));
    assert_false(IS_CONST(tr_array_at(Box_notes_type(), &box->notes, 0)));
    assert_ptr_equal(tr_array_at(Box_notes_type(), &seen->notes, 0), Box_notes_at(seen, 0));
}

TEST(any_mix_of_assignments_and_changes_equals_careful_copying) {
    Locker *assigned[] = {make_locker(), make_locker()}, *copied[] = {make_locker(), make_locker()};
    Locker *source = make_locker();
    const tr_class *cls = TR_CLASS(Locker);
    for (uint64_t seed = 0; seed < 20000; seed++) {
        tr_string_set_bytes(&source->title, "abcdefg", seed % 7);
        Locker_notes_resize(source, (uint32_t)(seed % 3));
        if (seed % 3 > 0) tr_string_set_bytes(&Locker_notes_edit(source, 0)->who, "hijkl", seed % 5);
        if (seed % 4 == 0) Locker_knocks_clear(source);
        if (seed % 4 > 0) *Locker_knocks_put(source, tr_string_text(&source->title)) = (int32_t)seed;
        Locker_Shuffle(assigned[0], assigned[1], seed, true, 2, source->title, source->notes, source->knocks);
        Locker_Shuffle(copied[0], copied[1], seed, false, 2, source->title, source->notes, source->knocks);
        tr_string_free(&source->title);
        for (uint32_t i = 0; i < 2 * cls->property_count; i++) {
            const tr_property *property = cls->properties[i / 2];
            if (tr_value_equal(property->type, (char *)assigned[i % 2] + property->offset,
                               (char *)copied[i % 2] + property->offset))
                continue;
            fail_msg("seed %u: %s differs", (unsigned)seed, property->name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_OBJECTS(descriptors_have_the_compilers_layout),
        WITH_OBJECTS(doc_comments_and_keys_become_metadata),
        WITH_OBJECTS(defaults_of_every_kind_reach_new_objects),
        WITH_OBJECTS(class_specifiers_change_inherited_defaults),
        WITH_OBJECTS(accessors_are_typed_and_bounded),
        WITH_OBJECTS(a_reference_lapses_with_its_target),
        WITH_OBJECTS(an_event_runs_the_override_which_can_call_its_parent),
        WITH_OBJECTS(objects_strings_and_outputs_pass_through_an_event),
        WITH_OBJECTS(an_interface_dispatches_to_the_class_or_its_own_default),
        WITH_OBJECTS(calling_an_rpc_by_name_sends_it),
        WITH_OBJECTS(without_a_sender_an_rpc_runs_here_and_replies),
        WITH_OBJECTS(a_validator_denies_for_subclasses_too),
        WITH_OBJECTS(thunks_write_out_and_ref_parameters),
        WITH_OBJECTS(thunks_supply_what_is_not_reflected_and_return_the_status),
        WITH_OBJECTS(static_inline_and_custom_thunks_run),
        WITH_OBJECTS(delegates_are_raised_with_typed_arguments),
        WITH_OBJECTS(an_assigned_string_parameter_is_copied),
        WITH_OBJECTS(assigned_containers_and_their_items_are_copied),
        WITH_OBJECTS(a_lookup_is_as_const_as_its_container),
        WITH_OBJECTS(any_mix_of_assignments_and_changes_equals_careful_copying),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
