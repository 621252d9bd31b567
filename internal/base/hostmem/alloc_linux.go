package hostmem

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const page, hugePage = 4 << 10, 2 << 20

// Alloc returns n zeros and a function that releases them, after which they must not be touched.
//
// A large array is mapped outside the Go heap, on huge pages. That saves most of the page faults and TLB misses, returns
// the memory at once, and makes a refusal an error where the Go runtime would end the process.
func Alloc(n int) (data []float64, release func() error, err error) {
	if 8*n < hugePage/2 {
		return touchPages(make([]float64, n)), func() error { return nil }, nil
	}
	size := (8*n + hugePage/2) &^ (hugePage - 1) // only pages that are mostly used become huge ones
	mapped, err := unix.Mmap(-1, 0, max(size, 8*n)+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	aligned := mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePage:]
	_ = unix.Madvise(aligned[:size], unix.MADV_HUGEPAGE) // only a hint
	return touchPages(unsafe.Slice((*float64)(unsafe.Pointer(&aligned[0])), n)), func() error { return unix.Munmap(mapped) }, nil
}

// touchPages writes a zero to each page in the first two megabytes of a new array, and returns the array.
// A page that is read before it is written faults twice, and the second fault interrupts every core.
// The rest of a large array takes no memory until it is used.
func touchPages(zeros []float64) []float64 {
	for i := 0; i < min(len(zeros), hugePage/8); i += page / 8 {
		zeros[i] = 0
	}
	return zeros
}
