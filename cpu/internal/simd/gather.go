package simd

// Gather sets dst[j] = src[columns[j]], where the columns are runs of Width adjacent entries that all lie in src. later is
// a row that a coming call will read. Its entries may be fetched into the cache meanwhile.
func (Portable) Gather(dst, src []float64, columns []int, _ []float64) {
	for j := 0; j < len(columns); j += Width {
		vector := [Width]float64(src[columns[j]:]) // assigned directly, it would become a call of memmove
		*(*[Width]float64)(dst[j:]) = vector
	}
}
