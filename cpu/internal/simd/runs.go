package simd

// Run is two indices, the start of a stretch and its length, all in some row x. It stands for the products of the two
// entries with each entry of the stretch.
type Run = [4]int

// Runs sets dst to scale times the products of one run after another. Both dst and x must have Width-1 entries to spare,
// and those of dst may be overwritten.
func (Portable) Runs(dst, x []float64, runs []Run, scale float64) {
	for _, run := range runs {
		factor := scale * x[run[0]] * x[run[1]]
		for j, v := range x[run[2]:][:run[3]] {
			dst[j] = factor * v
		}
		dst = dst[run[3]:]
	}
}
