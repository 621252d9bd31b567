//go:build !purego

package simd

import "slices"

const widePanel = 2 * Width

// avx512 has the product in AVX-512, and takes the other loops from AVX2. Both give the same bytes.
type avx512 struct{ avx2 }

func (avx512) Name() string { return "AVX-512 and AVX2" }

func (avx512) Panel() int { return widePanel }

func (avx512) Multiply(s *Strip) {
	c2 := s.checkBounds(widePanel)
	if s.Rows <= Width {
		multiply4AVX512(s.Rows, s.Cols, s.Depth, &s.A[0], s.ARow, s.AStep, &s.B[0], s.BStep, s.BPanel,
			&s.C[0], s.CRow, s.Alpha, s.Beta, c2, s.C2Row, s.Alpha2)
		return
	}
	multiply8AVX512(s.Rows, s.Cols, s.Depth, &s.A[0], s.ARow, s.AStep, &s.B[0], s.BStep, s.BPanel,
		&s.C[0], s.CRow, s.Alpha, s.Beta, c2, s.C2Row, s.Alpha2)
}

func (avx512) PackRows(dst []float64, step int, src []float64, stride, panels int) {
	if panels > 0 {
		_, _ = dst[(panels-1)*step+Width*widePanel-1], src[(Width-1)*stride+panels*widePanel-1]
		packRowsAVX512(&dst[0], step, &src[0], stride, panels)
	}
}

func (avx512) PackProducts(dst []float64, a, b *[Width][]float64) {
	rows := (len(dst) + Width) / widePanel // the last may end after these columns
	whole := rows &^ (Width - 1)
	if whole > 0 {
		for c := range Width {
			_, _ = a[c][whole-1], b[c][whole-1]
		}
		packProductsAVX512(&dst[0], a, b, whole)
	}
	for t := whole; t < rows; t++ {
		for c := range Width {
			dst[t*widePanel+c] = a[c][t] * b[c][t]
		}
	}
}

// withoutAVX512 serves a processor whose AVX-512 fails the check below, and says so.
type withoutAVX512 struct{ avx2 }

func (withoutAVX512) Name() string {
	return "AVX2 and FMA, since the product in AVX-512 gave a wrong result"
}

// multipliesLikePortable runs every kind of tile of k once. The machine that tested this build may have lacked its
// instructions. The entries are small integers, so the results must be equal.
func multipliesLikePortable(k Kernels) bool {
	const widest = 6 * widePanel
	const shallow, deep = 3, 100 // a deep tile has a loop of its own
	entries := make([]float64, widePanel*widest)
	for i := range entries {
		entries[i] = float64(i*i%23 - 11)
	}
	results := func(k Kernels, rows, cols, depth int, beta float64) []float64 {
		out := slices.Concat(entries, entries)
		for top := 0; top < rows; top += k.Panel() {
			k.Multiply(&Strip{
				Rows: min(k.Panel(), rows-top), Cols: cols, Depth: depth,
				A: entries[top*shallow:], ARow: shallow, AStep: 1, B: entries[1:], BStep: 2, BPanel: k.Panel(),
				C: out[top*widest:], CRow: widest, Alpha: 2, Beta: beta, C2: out[len(entries)+top*widest:], C2Row: widest, Alpha2: 3,
			})
		}
		return out
	}
	for _, rows := range []int{Width, widePanel} {
		for i, cols := range []int{27, 35, 43} {
			for _, depth := range []int{shallow, deep} {
				beta := float64(i)
				if !slices.Equal(results(k, rows, cols, depth, beta), results(Portable{}, rows, cols, depth, beta)) {
					return false
				}
			}
		}
	}
	return true
}
