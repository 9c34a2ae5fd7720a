// NVTX's markers and ranges, which have no effect without a profiler.
#pragma once

#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };
typedef uint64_t nvtxRangeId_t;
typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t messageType;
  union { const char* ascii; } message;
} nvtxEventAttributes_t;

static inline void nvtxMarkA(const char* message) {}
static inline void nvtxMarkEx(const nvtxEventAttributes_t* attributes) {}
static inline int nvtxRangePushA(const char* message) { return 0; }
static inline int nvtxRangePushEx(const nvtxEventAttributes_t* attributes) { return 0; }
static inline int nvtxRangePop(void) { return 0; }
static inline nvtxRangeId_t nvtxRangeStartA(const char* message) { return 0; }
static inline nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t* attributes) { return 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) {}
#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
