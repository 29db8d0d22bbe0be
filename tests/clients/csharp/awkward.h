/* Names and types that C allows and C# makes hard. What is generated from this must compile without a warning. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Task { TASK_1, TASK_, TASK_EQUALS, TASK_A_B, TASK_AB = -3, TASK_TASK TMETA(Name = "a \"b\" \\ c") } Task;

TENUM()
typedef enum Codec { CODEC_HUGE = 4000000000 } Codec;

TSTRUCT()
typedef struct Dictionary {
    TPROPERTY() int32_t dictionary;
    TPROPERTY() int32_t equals;
    TPROPERTY() int32_t a_b;
    TPROPERTY() int32_t aB;
    TPROPERTY() float grid[2][3];
    TPROPERTY() tr_color color;
    TPROPERTY() tr_transform transform;
    TPROPERTY(NotReplicated) int32_t secret;
} Dictionary;

TDELEGATE(Params=(int32_t value))
typedef tr_multicast Troupe;

TINTERFACE()
typedef struct System System;

/** Ends a <summary> & a line:
 * </summary> */
TCLASS(meta=(InputActions="Fire; fire; 2nd Gun; InputActions; é"))
typedef struct Replica {
    tr_actor base;
    TPROPERTY(Replicated) bool open;
    TPROPERTY(Replicated) bool open_changed;
    TPROPERTY(Replicated) int32_t id;
    TPROPERTY(Replicated) int32_t handle;
    TPROPERTY(Replicated) int32_t replica;
    TPROPERTY(Replicated) Codec codec;
    TPROPERTY(Replicated) Task task;
    TPROPERTY(Replicated) TMAP(TREF(tr_actor), TARRAY(Dictionary)) codecs;
    TPROPERTY(Replicated) TSET(tr_vec3) places;
    TPROPERTY(Replicated) TREF(tr_object) anything;
} Replica;

TFUNCTION(Server)
Task Replica_Open(Replica *self, int32_t event, int32_t string,
                  TPARAM(Default=1) int32_t a_b, TPARAM(Default=2) int32_t aB);

TFUNCTION(Client)
Task Replica_Receive(Replica *self, const Replica *incoming, const char *value);

TCLASS()
typedef struct Open {
    Replica base;
    TPROPERTY(Replicated) bool on_receive;
    TPROPERTY(Replicated) bool Location;
} Open;
