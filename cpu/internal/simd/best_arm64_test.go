//go:build unix && !purego

package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// operands makes random slices that end where a protected page begins, so that reading past one is a fault.
type operands struct {
	t      *testing.T
	random *rand.Rand
	made   [][]float64
	mapped [][]byte
}

func (o *operands) slice(n int) []float64 {
	const before = 2 * Width // entries ahead of the slice, which are compared too
	page, size := os.Getpagesize(), 8*(before+n)
	end := (size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		o.t.Fatal(err)
	}
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		o.t.Fatal(err)
	}
	x := unsafe.Slice((*float64)(unsafe.Pointer(&memory[end-size])), before+n)
	for i := range x {
		x[i] = o.random.NormFloat64()
	}
	o.made, o.mapped = append(o.made, x), append(o.mapped, memory)
	return x[before:]
}

func (o *operands) vectors(n int) []float64 { return o.slice(n * Width) }

func (o *operands) lanes() *[Width]float64 { return (*[Width]float64)(o.vectors(1)) }

// result has a returned value compared.
func (o *operands) result(v float64) { o.made = append(o.made, []float64{v}) }

func (o *operands) release() {
	for _, memory := range o.mapped {
		if err := unix.Munmap(memory); err != nil {
			o.t.Error(err)
		}
	}
}

// agree makes the same calls on NEON and on the portable loops, and compares all of their operands afterwards.
func agree(t *testing.T, name string, calls func(k Kernels, o *operands)) {
	t.Helper()
	run := func(k Kernels) *operands {
		o := &operands{t: t, random: rand.New(rand.NewPCG(1, 2))}
		calls(k, o)
		return o
	}
	got, want := run(neon{}), run(Portable{})
	defer got.release()
	defer want.release()
	for operand, x := range want.made {
		for i, w := range x {
			if g := got.made[operand][i]; !near(g, w, 1e-12*max(1, math.Abs(w))) {
				t.Errorf("%s: operand %d has %v for %v, %d entries from its end", name, operand, g, w, len(x)-i)
				return
			}
		}
	}
}

func near(got, want, tolerance float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= tolerance
}

func TestNEONMultipliesEveryShapeOfStrip(t *testing.T) {
	for rows := 1; rows <= Width; rows++ {
		for cols := 1; cols <= 37; cols++ {
			agree(t, fmt.Sprintf("%d x %d", rows, cols), func(k Kernels, o *operands) {
				depth := 1 + (rows+cols)%7
				inPlace := Strip{ARow: depth + 1, AStep: 1, BStep: cols + 2, BPanel: Width}
				packed := Strip{ARow: 1, AStep: Width, BStep: Width, BPanel: depth*Width + 8}
				for _, s := range []Strip{inPlace, packed} {
					s.Rows, s.Cols, s.Depth, s.CRow, s.C2Row, s.Alpha, s.Alpha2 = rows, cols, depth, cols+3, cols+1, 1.5, -0.75
					s.A = o.slice((rows-1)*s.ARow + (depth-1)*s.AStep + 1)
					s.B = o.slice((depth-1)*s.BStep + (cols-1)/Width*s.BPanel + (cols-1)%Width + 1)
					s.C = o.slice((rows-1)*s.CRow + cols)
					s.C[0] = math.NaN() // C is not read if Beta is 0
					k.Multiply(&s)
					s.Beta, s.C2 = 0.3, o.slice((rows-1)*s.C2Row+cols)
					k.Multiply(&s)
				}
			})
		}
	}
}

func TestNEONTakesEveryLength(t *testing.T) {
	for name, calls := range map[string]func(k Kernels, o *operands, n int){
		"Scale":   func(k Kernels, o *operands, n int) { k.Scale(o.slice(n), 0.3, o.slice(n)) },
		"Combine": func(k Kernels, o *operands, n int) { k.Combine(o.slice(n), 0.3, o.slice(n), -2, o.slice(n)) },
		"Product": func(k Kernels, o *operands, n int) { k.Product(o.slice(n), o.slice(n), o.slice(n)) },
		"Dot":     func(k Kernels, o *operands, n int) { o.result(k.Dot(o.slice(n), o.slice(n))) },
		"Raise":   func(k Kernels, o *operands, n int) { k.Raise(o.slice(n), o.slice(n)) },
		"Power":   func(k Kernels, o *operands, n int) { k.Power(o.slice(n), o.slice(n), 0.8, n%3 == 0) },
		"Spread": func(k Kernels, o *operands, n int) {
			k.Spread(o.vectors(n), o.vectors(n), o.vectors(n), o.lanes(), o.lanes())
		},
		"Reflect": func(k Kernels, o *operands, n int) {
			o.result(k.Reflect(o.slice(n), o.slice(n), o.slice(n), o.slice(n), o.slice(n), 0.3, -2, 1.5))
		},
		"Log": func(k Kernels, o *operands, n int) {
			x := o.vectors(n)
			k.Product(x, x, x)
			k.Log(o.vectors(n), x)
		},
		"Exp": func(k Kernels, o *operands, n int) {
			x, top := o.slice(n), o.slice(n)
			k.Raise(top, x)
			k.Exp(x, top, o.slice(n))
		},
		"PackRows": func(k Kernels, o *operands, n int) {
			const step = Width*Width + 3
			stride := n*Width + 1
			k.PackRows(o.slice(max(0, n*step-3)), step, o.slice(Width*stride-1), stride, n)
		},
		"PackProducts": func(k Kernels, o *operands, n int) {
			var a, b [Width][]float64
			for c := range Width {
				a[c], b[c] = o.slice(n), o.slice(n)
			}
			k.PackProducts(o.vectors(n), &a, &b)
		},
		"Runs": func(k Kernels, o *operands, n int) {
			dst := o.slice(n + 3 + Width - 1)
			k.Runs(dst, o.slice(n+3+Width-1), []Run{{0, 2, 1, 2}, {1, 1, 2, n + 1}}, 0.3)
			clear(dst[n+3:]) // spare entries
		},
	} {
		for n := range 36 {
			agree(t, fmt.Sprintf("%s of length %d", name, n), func(k Kernels, o *operands) { calls(k, o, n) })
		}
	}
}

func TestNEONTakesEveryOrder(t *testing.T) {
	for name, calls := range map[string]func(k Kernels, o *operands, m int){
		"RankOne":   func(k Kernels, o *operands, m int) { k.RankOne(o.slice(Triangle(m)), o.vectors(m), o.vectors(m), m) },
		"Symmetric": func(k Kernels, o *operands, m int) { k.Symmetric(o.vectors(m), o.slice(Triangle(m)), o.vectors(m), m) },
		"Outer": func(k Kernels, o *operands, m int) {
			k.Outer(o.vectors(m*m), o.vectors(m*m), o.vectors(m*m), o.vectors(m), o.vectors(m), m)
		},
		"Eliminate": func(k Kernels, o *operands, m int) {
			for pivot := range m {
				k.Eliminate(o.slice(Triangle(m)), o.vectors(2*m), pivot, m)
			}
		},
		"ReflectRows": func(k Kernels, o *operands, m int) {
			k.ReflectRows(o.vectors(m*m), o.vectors(m), m)
			k.ReflectRows(o.vectors(m*m), o.vectors((m+1)/2), m)
		},
		"ShiftedQR": func(k Kernels, o *operands, m int) {
			d, e, shift := o.vectors(m+1), o.vectors(m+1), o.lanes()
			d[1], e[Width+1] = shift[1], 0 // a first rotation of 0/0
			k.ShiftedQR(d, e, o.vectors(2*m), shift)
		},
		"Turn": func(k Kernels, o *operands, m int) {
			k.Turn(o.vectors((m+1)*(m+1)), o.vectors(2*m), m+1)
			k.Turn(o.vectors((m+1)*(m+1)), o.vectors(2), m+1)
		},
		"Sweep": func(k Kernels, o *operands, m int) {
			x, sweeps := o.vectors(m*m), 1.0
			for sweeps < 20 && !k.Sweep(x, NewSchedule(m)) {
				sweeps++
			}
			o.result(sweeps)
		},
	} {
		for m := 1; m <= 9; m++ {
			agree(t, fmt.Sprintf("%s of order %d", name, m), func(k Kernels, o *operands) { calls(k, o, m) })
		}
	}
}

func TestNEONSweepReportsEachLaneOfTheLargestOrder(t *testing.T) {
	const m = 65
	for lane := range Width {
		x := make([]float64, m*m*Width)
		for i := range m * Width {
			x[i/Width*m*Width+i] = float64(i + 1)
		}
		x[Width+lane] = 0.5
		if first, second := (neon{}).Sweep(x, NewSchedule(m)), (neon{}).Sweep(x, NewSchedule(m)); first || !second {
			t.Errorf("with one skewed pair in lane %d, two sweeps reported %v and %v", lane, first, second)
		}
	}
}

// Each value stands among ones, since one extreme entry leaves its whole slice to the portable loop.
func TestNEONElementaryFunctionsOverTheirRange(t *testing.T) {
	values := []float64{0, 5e-324, 1e-310, 1 - 1e-9, 1, 1 + 1e-9, math.Sqrt2, 500, 500.1, math.MaxFloat64, math.Inf(1), math.NaN()}
	for x := 1e-308; x < 1e308; x *= 1.1 + math.Abs(math.Log(x))/10 {
		values = append(values, x)
	}
	check := func(name string, tolerance float64, apply func(k Kernels, dst, x []float64)) {
		for i, v := range values {
			for _, v := range []float64{v, -v} {
				const n = 3 * Width
				x, got, want := slices.Repeat([]float64{1}, n), make([]float64, n), make([]float64, n)
				x[i%n] = v
				apply(neon{}, got, x)
				apply(Portable{}, want, x)
				if g, w := got[i%n], want[i%n]; !near(g, w, tolerance*math.Abs(w)) {
					t.Errorf("%s of %v is %v, want %v", name, v, g, w)
				}
			}
		}
	}
	check("Log", 1e-15, func(k Kernels, dst, x []float64) { k.Log(dst, x) })
	check("Exp", 1e-15, func(k Kernels, dst, x []float64) {
		for i, v := range x {
			dst[i] = -math.Abs(v)
		}
		k.Exp(dst, make([]float64, len(x)), make([]float64, len(x)))
	})
	for _, p := range []float64{-2, 0, 0.01, 0.8, 1, 3, 7.5, 100, 5000} {
		// math.Pow itself is off by more than 1e-14 near the ends of the range.
		check(fmt.Sprint("Power ", p), 5e-14, func(k Kernels, dst, x []float64) { k.Power(dst, x, p, true) })
	}
}
