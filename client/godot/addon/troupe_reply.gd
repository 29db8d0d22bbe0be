class_name TroupeReply
extends RefCounted
## What came of [method TroupeActor.rpc].

## [constant OK], or why there is no [member value].
var error := OK
## Troupe's own word for [member error], such as "denied".
var status := &"ok"
## The cause of a failure, for a person to read.
var message := ""
## What the function returned.
var value: Variant
