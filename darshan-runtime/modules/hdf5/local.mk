if BUILD_HDF5
runtime_sources += \
	darshan-runtime/modules/hdf5/datasets.c darshan-runtime/modules/hdf5/datasets.h \
	darshan-runtime/modules/hdf5/deprecated-calls.c \
	darshan-runtime/modules/hdf5/entry-points.c darshan-runtime/modules/hdf5/entry-points.h \
	darshan-runtime/modules/hdf5/hdf5-abi.h \
	darshan-runtime/modules/hdf5/hdf5-call.h \
	darshan-runtime/modules/hdf5/hdf5-calls.c \
	darshan-runtime/modules/hdf5/hdf5-files.c darshan-runtime/modules/hdf5/hdf5-files.h \
	darshan-runtime/modules/hdf5/hdf5-metadata.c darshan-runtime/modules/hdf5/hdf5-metadata.h \
	darshan-runtime/modules/hdf5/hdf5-private-abi.h \
	darshan-runtime/modules/hdf5/hdf5-queries.h \
	darshan-runtime/modules/hdf5/hdf5-transfers.c darshan-runtime/modules/hdf5/hdf5-transfers.h \
	darshan-runtime/modules/hdf5/hdf5-wrappers.h \
	darshan-runtime/modules/hdf5/inspection.c darshan-runtime/modules/hdf5/inspection.h \
	darshan-runtime/modules/hdf5/library.c darshan-runtime/modules/hdf5/library.h \
	darshan-runtime/modules/hdf5/object-paths.c darshan-runtime/modules/hdf5/object-paths.h \
	darshan-runtime/modules/hdf5/open-objects.c darshan-runtime/modules/hdf5/open-objects.h \
	darshan-runtime/modules/hdf5/optional-calls.c \
	darshan-runtime/modules/hdf5/selections.c darshan-runtime/modules/hdf5/selections.h \
	darshan-runtime/modules/hdf5/thread-state.h
endif
