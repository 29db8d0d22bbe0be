# The source package, built by CMake: natively as a shared library, and for arm64 as a static one. Clang is the cross
# compiler, because Debian's GCC for arm64 cannot be installed beside its GCC for 32 bits, which the fuzzers use.
CMAKE_FLAGS_native := -DBUILD_SHARED_LIBS=ON
CMAKE_FLAGS_arm64 := -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=clang \
	-DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu -DCMAKE_EXE_LINKER_FLAGS='-static -fuse-ld=lld'

build/tests/source/%/built: $(SOURCE_ARCHIVE) build/gen/gallery.client.c tests/clients/source/CMakeLists.txt \
		$(wildcard $(addprefix tests/clients/conformance/,*.c gallery/dash.*))
	$(call say,CMAKE,$(@D)) cmake -S tests/clients/source -B $(@D) --log-level=WARNING -DBUILD=$(abspath build) \
		-DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER_LAUNCHER=$(COMPILER_LAUNCHER) $(CMAKE_FLAGS_$*) >/dev/null
	+@cmake --build $(@D) >/dev/null && touch $@

.PHONY: toolchain-source test-source
CLIENT_TOOLCHAINS += source
toolchain-source: deps-arm64

test-source: all build/games/gallery.so $(patsubst %,build/tests/source/%/built,native arm64)
	TEST_CLIENTS=1 $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_source_client.py
