# The assembler reads the inspector's files, which the compiler's list of dependencies does not show.
$B/obj/server/services/admin/assets.o: $(wildcard server/services/admin/inspector/*)
