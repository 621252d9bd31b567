package backend

import "gonum.org/v1/gonum/mat"

// Scope is a backend that remembers the matrices made through it, so that one deferred call frees them all.
type Scope struct {
	Backend
	owned []Matrix
}

// NewScope starts a scope on b. Scopes do not nest: what a scope on a scope makes belongs to the inner one alone.
func NewScope(b Backend) *Scope {
	if outer, ok := b.(*Scope); ok {
		b = outer.Backend
	}
	return &Scope{Backend: b}
}

// New returns a matrix of zeros that lives until Release.
func (s *Scope) New(rows, cols int) Matrix {
	m := s.Backend.New(rows, cols)
	s.owned = append(s.owned, m)
	return m
}

// Free releases one of the scope's matrices early.
func (s *Scope) Free(m Matrix) {
	for i, owned := range s.owned {
		if owned.Buffer == m.Buffer {
			s.owned = append(s.owned[:i], s.owned[i+1:]...)
			s.Backend.Free(m)
			return
		}
	}
}

// Release frees every matrix of the scope.
func (s *Scope) Release() {
	for _, m := range s.owned {
		s.Backend.Free(m)
	}
	s.owned = nil
}

// Put returns a new rows x cols matrix that holds data, which is in row-major order.
func (s *Scope) Put(rows, cols int, data []float64) Matrix {
	m := s.New(rows, cols)
	s.Upload(m, data)
	return m
}

// PutRow returns a new matrix of one row that holds data.
func (s *Scope) PutRow(data ...float64) Matrix { return s.Put(1, len(data), data) }

// PutDense returns a new matrix that holds a.
func (s *Scope) PutDense(a mat.Matrix) Matrix {
	d, ok := a.(*mat.Dense)
	if !ok || d.RawMatrix().Stride != d.RawMatrix().Cols {
		d = mat.DenseCopyOf(a)
	}
	raw := d.RawMatrix()
	return s.Put(raw.Rows, raw.Cols, raw.Data[:raw.Rows*raw.Cols])
}

// Clone returns a new, contiguous copy of a.
func (s *Scope) Clone(a Matrix) Matrix {
	m := s.New(a.Rows, a.Cols)
	Copy(s, m, a)
	return m
}

// Product returns the new matrix a b.
func (s *Scope) Product(a, b Matrix) Matrix {
	m := s.New(a.Rows, b.Cols)
	s.Gemm(1, a, b, 0, m)
	return m
}

// Identity returns a new n x n identity matrix.
func (s *Scope) Identity(n int) Matrix {
	m := s.New(n, n)
	AddDiagonal(s, m, 1)
	return m
}

// Copy sets dst = src.
func Copy(b Backend, dst, src Matrix) { b.Combine(dst, 1, src, 0, Matrix{}) }

// Zero sets every entry of dst to 0.
func Zero(b Backend, dst Matrix) { b.Combine(dst, 0, Matrix{}, 0, Matrix{}) }

// AddDiagonal adds v to the diagonal of each member of a.
func AddDiagonal(b Backend, a Matrix, v float64) {
	s := NewScope(b)
	defer s.Release()
	d := a.Diagonal()
	s.Combine(d, 1, d, 1, s.PutRow(v).Repeat(d.Rows, 1))
}

// Values returns the entries of m in row-major order.
func Values(b Backend, m Matrix) ([]float64, error) {
	data := make([]float64, m.Len())
	return data, b.Download(data, m)
}

// Fetch returns the matrix m, which must not be empty, in host memory. The members of a batch lie one below another.
func Fetch(b Backend, m Matrix) (*mat.Dense, error) {
	data, err := Values(b, m)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(m.Count*m.Rows, m.Cols, data), nil
}
