if BUILD_PNETCDF
runtime_sources += \
	darshan-runtime/modules/pnetcdf/pnetcdf-abi.h \
	darshan-runtime/modules/pnetcdf/pnetcdf-calls.c \
	darshan-runtime/modules/pnetcdf/pnetcdf-metadata.c \
	darshan-runtime/modules/pnetcdf/pnetcdf-objects.c darshan-runtime/modules/pnetcdf/pnetcdf-objects.h \
	darshan-runtime/modules/pnetcdf/pnetcdf-queries.h \
	darshan-runtime/modules/pnetcdf/pnetcdf-transfers.c darshan-runtime/modules/pnetcdf/pnetcdf-transfers.h \
	darshan-runtime/modules/pnetcdf/recognition.c
endif
