// The driver API is not simulated. Most programs include this header without using it.
#pragma once
#include <stdint.h>
