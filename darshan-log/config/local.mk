log_sources += \
	darshan-log/config/config-file.c darshan-log/config/config-file.h \
	darshan-log/config/environment.c darshan-log/config/environment.h \
	darshan-log/config/identity.c darshan-log/config/identity.h \
	darshan-log/config/log-path.c darshan-log/config/log-path.h \
	darshan-log/config/regex.c darshan-log/config/regex.h \
	darshan-log/config/scheduler.c darshan-log/config/scheduler.h \
	darshan-log/config/secrets.c darshan-log/config/secrets.h \
	darshan-log/config/settings.c darshan-log/config/settings.h \
	darshan-log/config/values.c darshan-log/config/values.h
