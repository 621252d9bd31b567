package hierarchy_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
)

// A plain network, by the definitions: every field is cut out, and every pair is visited.

// pictures is indexed by frame, row, column and channel.
type pictures [][][][]float64

func picturesOf(x *mat.Dense, s hierarchy.Shape) (all pictures) {
	for frame := range slices.Chunk(x.RawMatrix().Data, s.Len()) {
		picture := make([][][]float64, s.Height)
		for i := range picture {
			for j := range s.Width {
				var pixel []float64
				for c := range s.Channels {
					at := (i*s.Width+j)*s.Channels + c
					if s.Planar {
						at = (c*s.Height+i)*s.Width + j
					}
					pixel = append(pixel, frame[at])
				}
				picture[i] = append(picture[i], pixel)
			}
		}
		all = append(all, picture)
	}
	return all
}

// edges is a weighted graph on the frames.
type edges struct {
	pairs    [][2]int
	weights  []float64
	vertices []float64 // with a mean of 1
}

func inTime(lag int, lengths ...int) (e edges) {
	for _, length := range lengths {
		for i := range max(0, length-lag) {
			e.pairs, e.weights = append(e.pairs, [2]int{len(e.vertices) + i, len(e.vertices) + i + lag}), append(e.weights, 1)
		}
		e.vertices = append(e.vertices, slices.Repeat([]float64{1}, length)...)
	}
	return e
}

// byLabel takes groups of equal size.
func byLabel(groups []int, serial bool) (e edges) {
	last := slices.Max(groups)
	for i, g := range groups {
		e.vertices = append(e.vertices, 1)
		if serial && (g == 0 || g == last) {
			e.vertices[i] = 0.5
		}
		for j, h := range groups {
			if serial && (g == h+1 || h == g+1) || !serial && g == h {
				e.pairs, e.weights = append(e.pairs, [2]int{i, j}), append(e.weights, 1)
			}
		}
	}
	floats.Scale(float64(len(groups))/floats.Sum(e.vertices), e.vertices)
	return e
}

// signal is one node's values in each frame.
type signal [][]float64

func (e edges) moments(signals []signal) (mean []float64, c, d *mat.SymDense) {
	n, count := len(signals[0][0]), float64(len(signals)*len(e.vertices))
	mean, c, d = make([]float64, n), mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	add := func(to *mat.SymDense, weight float64, a, b []float64) {
		to.SymRankOne(to, weight, mat.NewVecDense(n, floats.SubTo(make([]float64, n), a, b)))
	}
	for _, s := range signals {
		for t, row := range s {
			floats.AddScaled(mean, e.vertices[t]/count, row)
		}
	}
	total := floats.Sum(e.weights) * float64(len(signals))
	for _, s := range signals {
		for t, row := range s {
			add(c, e.vertices[t]/(count-1), row, mean)
		}
		for i, pair := range e.pairs {
			add(d, e.weights[i]/total, s[pair[0]], s[pair[1]])
		}
	}
	return mean, c, d
}

func eigen(t *testing.T, a mat.Matrix) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	var vectors mat.Dense
	if !e.Factorize(tm.Symmetric(a), true) {
		t.Fatal("no eigenvectors")
	}
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors
}

// linear replaces the signals by k whitened principal components, or slow features, and returns their deltas.
func (e edges) linear(t *testing.T, signals []signal, k int, slow bool, noise float64) (deltas []float64) {
	mean, c, d := e.moments(signals)
	n := len(mean)
	noisy := func(a *mat.SymDense, variance float64) *mat.Dense {
		return tm.Build(n, n, func(i, j int) float64 { return a.At(i, j) + variance*tm.Identity(n).At(i, j) })
	}
	variances, vectors := eigen(t, noisy(c, noise*noise))
	w := tm.Build(n, n, func(i, j int) float64 { // with the largest entry positive, since a shared layer above can tell
		v := mat.Col(nil, n-1-j, vectors)
		return v[i] / math.Copysign(math.Sqrt(variances[n-1-j]), floats.Max(v)+floats.Min(v))
	})
	if slow {
		_, rotation := eigen(t, tm.Product(w.T(), noisy(d, 2*noise*noise), w))
		w = tm.Product(w, rotation)
	}
	for j := range k {
		deltas = append(deltas, mat.Inner(w.ColView(j), d, w.ColView(j))/mat.Inner(w.ColView(j), c, w.ColView(j)))
	}
	each(signals, func(row []float64) []float64 {
		return tm.Product(mat.NewDense(1, n, floats.SubTo(make([]float64, n), row, mean)), w).RawRowView(0)[:k]
	})
	return deltas
}

func each(signals []signal, f func(row []float64) []float64) {
	for _, s := range signals {
		for t := range s {
			s[t] = f(slices.Clone(s[t]))
		}
	}
}

func expand(name string, x []float64) []float64 {
	z := slices.Clone(x)
	for i, a := range x {
		switch name {
		case "0.8exp":
			z = append(z, math.Pow(math.Abs(a), 0.8))
		case "qexp", "qexp/q2":
			for _, b := range x[i:] {
				z = append(z, a*b)
			}
		}
	}
	if name == "qexp/q2" {
		floats.Scale(1/(1+floats.Dot(x, x)/float64(len(x))), z)
	}
	return z
}

// node trains the nodes that share their weights, and replaces their fields by their outputs.
func (e edges) node(t *testing.T, l hierarchy.Layer, first bool, signals []signal) (deltas []float64) {
	if l.PCA+l.SFA > 0 {
		deltas = e.linear(t, signals, l.PCA+l.SFA, l.SFA > 0, 0)
	} else if first {
		mean, c, _ := e.moments(signals)
		each(signals, func(row []float64) []float64 {
			for j := range row {
				row[j] = (row[j] - mean[j]) / math.Sqrt(c.At(j, j))
			}
			return row
		})
	}
	if l.Outputs > 0 {
		each(signals, func(row []float64) []float64 { return expand(l.Expansion.String(), row) })
		deltas = e.linear(t, signals, l.Outputs, true, l.Noise)
	}
	each(signals, func(row []float64) []float64 {
		for j := 0; j < len(row) && l.Clip > 0; j++ {
			row[j] = max(-l.Clip, min(row[j], l.Clip))
		}
		return row
	})
	return deltas
}

// train takes layers whose fields and strides have a height and a width. It returns each layer's mean deltas.
func (e edges) train(t *testing.T, network hierarchy.Network, in pictures) (deltas [][]float64, features signal) {
	for index, l := range network {
		down, across := (len(in[0])-l.Field[0])/l.Stride[0]+1, (len(in[0][0])-l.Field[1])/l.Stride[1]+1
		signals := make([]signal, down*across)
		for node := range signals {
			for _, picture := range in {
				var field []float64
				for _, row := range picture[node/across*l.Stride[0]:][:l.Field[0]] {
					field = append(field, slices.Concat(row[node%across*l.Stride[1]:][:l.Field[1]]...)...)
				}
				signals[node] = append(signals[node], field)
			}
		}
		size, mean := 1, []float64(nil)
		if l.Shared {
			size = len(signals)
		}
		for alike := range slices.Chunk(signals, size) {
			own := e.node(t, l, index == 0, alike)
			mean = append(mean, make([]float64, len(own)-len(mean))...)
			floats.AddScaled(mean, float64(size)/float64(len(signals)), own)
		}
		deltas, features, in = append(deltas, mean), signals[0], make(pictures, len(in))
		for frame := range in {
			in[frame] = make([][][]float64, down)
			for node, s := range signals {
				in[frame][node/across] = append(in[frame][node/across], s[frame])
			}
		}
	}
	return deltas, features
}
