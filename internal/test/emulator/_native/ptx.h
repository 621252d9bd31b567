// What the C++ that ptx2cc makes of PTX needs besides device.h.
#pragma once

#include <cmath>
#include <cstdlib>

#include "emulator.h"

using pred = bool;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using s8 = int8_t;
using s16 = int16_t;
using s32 = int32_t;
using s64 = int64_t;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using f32 = float;
using f64 = double;

namespace emulator {

// PTX addresses shared memory by 32-bit offsets.
DEVICE u32 shared_offset(const void *p) { return u64(p) - shared_origin(); }
DEVICE u64 shared_address(u32 offset) { return shared_origin() + offset; }

template <class T, int COUNT> DEVICE T *aligned(u64 address) {
  if (address % (COUNT * sizeof(T)) != 0) fault(kLaunchFailed, "a misaligned access");
  return reinterpret_cast<T *>(address);
}

DEVICE void copy_bytes_async(u64 to, u64 from, u32 bytes, u32 valid_bytes) {
  if (bytes % 8 != 0 || valid_bytes % bytes != 0) fault(kLaunchFailed, "a copy of part of an entry, which is not emulated,");
  copy_async(reinterpret_cast<double *>(to), reinterpret_cast<double *>(from), bytes / 8, valid_bytes != 0);
}

// Returns a shuffle's lane, and refuses one that divides the warp into segments.
DEVICE int within_warp(u32 lane, u32 segments) {
  if (segments != kLanes - 1) fault(kLaunchFailed, "a shuffle within part of a warp, which is not emulated,");
  return lane % kLanes;
}

template <class T> DEVICE T divisor(T value) {
  if (value == 0) fault(kLaunchFailed, "an integer division by 0");
  return value;
}

// In PTX a shift by the whole width or more is defined.
template <class T> DEVICE T shift_left(T value, u32 count) { return count < 8 * sizeof(T) ? value << count : 0; }
template <class T> DEVICE T shift_right(T value, u32 count) {
  return count < 8 * sizeof(T) ? value >> count : value >> (8 * sizeof(T) - 1) >> 1;
}

template <class T> DEVICE T insert_bits(T field, T into, u32 position, u32 length) {
  const T mask = shift_left(~shift_left(~T(0), length), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

// An operation that names its rounding may not become part of a fused multiply-add.
DEVICE f64 unfused(f64 value) {
  asm("" : "+x"(value));
  return value;
}

// The approximate reciprocal reads and writes only the upper 32 bits.
DEVICE f64 upper_half(f64 value) { return __builtin_bit_cast(f64, __builtin_bit_cast(u64, value) >> 32 << 32); }

DEVICE s32 saturate(f64 value) { return value >= INT32_MAX ? INT32_MAX : value > INT32_MIN ? s32(value) : INT32_MIN; }

}  // namespace emulator
