#include "fixture.generated.h"

#include <troupe/delegate.h>
#include <troupe/thunk.h>

#include "base/random.h"
#include "reflect/registry_internal.h"

void Door_Unlock_Implementation(Door *self, int32_t code, bool swing) {
    self->open = swing && code == self->code;
}

void Door_Hear(Door *self, int32_t times) {
    self->heard += times;
}

void Door_HearOnce(Door *self, int32_t times) {
    Door_Hear(self, times);
    tr_multicast_remove(OnKnock_type(), &Door_twin_edit(self)->on_knock, self, "HearOnce");
}

bool Door_Fits(const Door *self, int32_t code) {
    return code == self->code;
}

void Hello_Say(Hello *self) {
    self->Count++;
}

void MyClass_CallableFuncTest(MyClass *self) {
    self->Score = 1;
}

void MyClass_OutCallableFuncTest(MyClass *self, float *outParam) {
    *outParam = self->Score;
}

void MyClass_RefCallableFuncTest(MyClass *self, float *refParam) {
    *refParam += self->Score;
}

void MyClass_NativeFuncTest_Implementation(MyClass *self) {
    self->Score += 10;
}

tr_string Example_GetRandomCharacter(int32_t MinValue, int32_t MaxValue) {
    static tr_random random;
    tr_string character = {0};
    tr_string_appendf(&character, "%c", MinValue + (int)tr_random_below(&random, (uint32_t)(MaxValue - MinValue + 1)));
    return character;
}

tr_status Example_TestFunction_Thunk(tr_call *call) {
    static const struct {
        const char *input, *output, *type;
    } pairs[] = {
        {"Bool", "OutBool", "bool"},
        {"Byte", "OutByte", "uint8"},
        {"Integer", "OutInteger", "int32"},
        {"Float", "OutFloat", "float"},
        {"Name", "OutName", "name"},
        {"String", "OutString", "string"},
        {"Text", "OutText", "text"},
        {"Vector", "OutVector", "tr_vec3"},
        {"Transform", "OutTransform", "tr_transform"},
        {"Object", "OutObject", "ref<tr_object>"},
        {"Class", "OutClass", "class<tr_object>"},
    };
    tr_value inputs[TR_COUNT(pairs)], outputs[TR_COUNT(pairs)];
    for (size_t i = 0; i < TR_COUNT(pairs); i++) inputs[i] = tr_arg_in(call, pairs[i].input, pairs[i].type);
    for (size_t i = 0; i < TR_COUNT(pairs); i++) outputs[i] = tr_arg_out(call, pairs[i].output, pairs[i].type);
    TR_TRY(tr_args_finish(call));
    for (size_t i = 0; i < TR_COUNT(pairs); i++) tr_value_copy(inputs[i].type, outputs[i].data, inputs[i].data);
    return TR_OK;
}
