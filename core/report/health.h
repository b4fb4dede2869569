/* core/report/health.h: what a health report says under each disclosure profile. */
#pragma once

/* In the state folder, and in the run folder. */
#define REPORT_KEY "report.key"
#define REPORT_PUBLIC_KEY "report.pub"
