/* The types that the tests of this folder share. */
#pragma once

#include <troupe/math.h>
#include <troupe/object.h>

TENUM()
typedef enum Lock { LOCK_NONE = 0, LOCK_CODE = 2 TMETA(DisplayName = "Keypad"), LOCK_BOLT = 7 } Lock;

TSTRUCT()
typedef struct Visit {
    TPROPERTY(Default="nobody") tr_string who;
    TPROPERTY(Range=(0, 600), Precision=0.1) float seconds;
} Visit;

TDELEGATE(Params=(int32_t times))
typedef tr_multicast OnKnock;

TDELEGATE(Params=(int32_t code), Returns=bool)
typedef tr_delegate OnTry;

/** Opens and shuts. */
TCLASS()
typedef struct Door {
    tr_object base;
    TPROPERTY(Replicated, SaveGame) bool open;
    TPROPERTY(Replicated, Default=LOCK_CODE) Lock lock;
    TPROPERTY(Range=(0, 9999), Default=1234) int32_t code;
    TPROPERTY(VisibleAnywhere) tr_vec3 hinge;
    TPROPERTY(Replicated) TREF(Door) twin;
    TPROPERTY(Replicated) TARRAY(Visit) visits;
    TPROPERTY(Range=(0, 100)) TMAP(tr_string, int32_t) knocks;
    TPROPERTY(BlueprintReadOnly) TSET(int32_t) keys;
    TPROPERTY() TMAP(tr_name, TARRAY(TREF(Door))) routes;
    TPROPERTY() OnKnock on_knock;
    TPROPERTY() OnTry on_try;
    int32_t heard;
} Door;

TFUNCTION(Server, Reliable, RateLimit=5)
void Door_Unlock(Door *self, TPARAM(Range=(0, 9999)) int32_t code, TPARAM(Default=true) bool swing);

TFUNCTION()
void Door_Hear(Door *self, int32_t times);

/** Stops listening to its twin. */
TFUNCTION()
void Door_HearOnce(Door *self, int32_t times);

TFUNCTION()
bool Door_Fits(const Door *self, int32_t code);

TCLASS(Defaults=(lock=LOCK_BOLT, visits=((who="mason"))))
typedef struct Gate {
    Door base;
    TPROPERTY(Replicated, Default=Gate) TSUBCLASS(Door) spare;
} Gate;

/* The examples by which Unreal's type system is usually explained. */

TCLASS()
typedef struct Hello {
    tr_object base;
    TPROPERTY() int32_t Count;
} Hello;

TFUNCTION()
void Hello_Say(Hello *self);

TENUM()
typedef enum SearchCase { CaseSensitive, IgnoreCase } SearchCase;

TENUM(BlueprintType)
typedef enum __attribute__((packed)) MyEnum {
    MY_Dance TMETA(DisplayName = "Dance"),
    MY_Rain TMETA(DisplayName = "Rain"),
    MY_Song TMETA(DisplayName = "Song"),
} MyEnum;

TSTRUCT(BlueprintType)
typedef struct MyStruct {
    TPROPERTY(BlueprintReadWrite) float Score;
} MyStruct;

TINTERFACE()
typedef struct MyInterface MyInterface;

TFUNCTION(BlueprintImplementableEvent)
void MyInterface_BPFunc(const MyInterface *self);

void MyInterface_SelfFunc(const MyInterface *self);

TCLASS(Implements=(MyInterface))
typedef struct MyClass {
    tr_object base;
    TPROPERTY(BlueprintReadWrite, Category="Hello") float Score;
} MyClass;

TFUNCTION(BlueprintCallable)
void MyClass_CallableFuncTest(MyClass *self);

TFUNCTION(BlueprintCallable)
void MyClass_OutCallableFuncTest(MyClass *self, float *outParam);

TFUNCTION(BlueprintCallable)
void MyClass_RefCallableFuncTest(MyClass *self, TPARAM(ref) float *refParam);

TFUNCTION(BlueprintNativeEvent)
void MyClass_NativeFuncTest(MyClass *self);

TFUNCTION(BlueprintImplementableEvent)
void MyClass_ImplementableFuncTest(MyClass *self);

TFUNCTION(BlueprintPure, Category="Math|Random",
          meta=(DisplayName="Random Character", Keywords="random char string"))
tr_string Example_GetRandomCharacter(TPARAM(Default=33) int32_t MinValue, TPARAM(Default=126) int32_t MaxValue);

/** Copies each input to the output of its type. */
TFUNCTION(BlueprintCallable, CustomThunk)
void Example_TestFunction(bool Bool, uint8_t Byte, int32_t Integer, float Float, tr_name Name, tr_string String,
                          const tr_text *Text, tr_vec3 Vector, tr_transform Transform, TREF(tr_object) Object,
                          TSUBCLASS(tr_object) Class, bool *OutBool, uint8_t *OutByte, int32_t *OutInteger,
                          float *OutFloat, tr_name *OutName, tr_string *OutString, tr_text *OutText, tr_vec3 *OutVector,
                          tr_transform *OutTransform, TREF(tr_object) *OutObject, TSUBCLASS(tr_object) *OutClass);
