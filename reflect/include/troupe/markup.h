/* The markers that troupe-gen reads. To the compiler they are nothing, or a plain type. */
#pragma once

#define TMODULE(...)
#define TENUM(...)
#define TSTRUCT(...)
#define TCLASS(...)
#define TINTERFACE(...)
#define TDELEGATE(...)
#define TFUNCTION(...)
#define TPROPERTY(...)
#define TPARAM(...)
#define TMETA(...)

#define TARRAY(...) tr_array
#define TMAP(...) tr_map
#define TSET(...) tr_set
#define TREF(Class) tr_ref
#define TSUBCLASS(Class) tr_class_ref

/* The descriptor of a marked declaration, through the function that troupe-gen writes for it. */
#define TR_CLASS(Name) (Name##_class())
#define TR_TYPE(Name) (Name##_type())
#define TR_FUNCTION(Name) (Name##_function())
