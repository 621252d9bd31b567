package backend

import (
	"errors"
	"fmt"
)

// Checked puts the package's rules in front of raw: it refuses operands that do not fit, skips operations whose output
// is empty, and makes those failures stick. So raw sees only valid, non-empty outputs, views that lie within their
// buffers, and batches whose operands all have the Count of the output. An inner dimension may still be 0.
//
// raw makes its own failures stick. It may receive views without memory, but only after its New has failed.
func Checked(raw Backend) Backend { return &checked{raw: raw} }

type checked struct {
	raw Backend
	err error
}

// operand is a matrix and what an operation expects of it.
type operand struct {
	m          *Matrix
	rows, cols int
	count      int
	dense      bool
	output     bool
}

func in(m *Matrix, rows, cols int) operand { return operand{m: m, rows: rows, cols: cols, count: 1} }

func dense(m *Matrix, rows, cols int) operand {
	return operand{m: m, rows: rows, cols: cols, count: 1, dense: true}
}

func out(m *Matrix, rows, cols int) operand {
	return operand{m: m, rows: rows, cols: cols, count: 1, dense: true, output: true}
}

func (o operand) times(count int) operand {
	o.count = count
	return o
}

// admit reports whether the operation should run. Its first operand is the output.
func (c *checked) admit(op string, operands ...operand) bool {
	for i, o := range operands {
		if c.err != nil {
			return false
		}
		if err := o.fit(); err != nil {
			c.refuse(op, fmt.Errorf("operand %d %w", i+1, err))
		} else if o.m.Buffer == nil && o.m.Len() > 0 {
			if c.err = c.raw.Sync(); c.err == nil {
				c.refuse(op, fmt.Errorf("operand %d has no memory", i+1))
			}
		}
	}
	return c.err == nil && operands[0].m.Len() > 0
}

// fit checks the operand, and stretches an input of one member over the batch.
func (o operand) fit() error {
	m := o.m
	if m.Count == 1 && !o.output {
		m.Count, m.Step = o.count, 0
	}
	last := m.Offset + (m.Count-1)*m.Step + (m.Rows-1)*m.RowStride + (m.Cols-1)*m.ColStride
	switch {
	case m.Rows != o.rows || m.Cols != o.cols || m.Count != o.count:
		return fmt.Errorf("is %d of %d x %d, not %d of %d x %d", m.Count, m.Rows, m.Cols, o.count, o.rows, o.cols)
	case min(m.Offset, m.Rows, m.Cols, m.Count, m.RowStride, m.ColStride, m.Step) < 0:
		return errors.New("has a negative size or stride")
	case m.Len() == 0:
		return nil
	case o.dense && !m.Dense():
		return errors.New("is not dense")
	case m.Buffer != nil && last >= m.Buffer.Len():
		return errors.New("reaches outside its memory")
	}
	return nil
}

func (c *checked) refuse(op string, err error) {
	if c.err == nil {
		c.err = fmt.Errorf("backend: %s: %w", op, err)
	}
}

// require refuses the operation unless ok.
func (c *checked) require(op string, ok bool, what string) bool {
	if !ok {
		c.refuse(op, errors.New(what))
	}
	return ok
}

func (c *checked) Info() Info   { return c.raw.Info() }
func (c *checked) Usage() Usage { return c.raw.Usage() }
func (c *checked) Close() error { return c.raw.Close() }

func (c *checked) Sync() error {
	if c.err != nil {
		return c.err
	}
	return c.raw.Sync()
}

func (c *checked) New(rows, cols int) Matrix {
	const most = 1 << 56 // so that no size in bytes overflows
	valid := rows >= 0 && cols >= 0 && float64(rows)*float64(cols) < most
	if !c.require("New", valid, "the size is negative or too large") || c.err != nil || rows*cols == 0 {
		return Contiguous(nil, rows, cols)
	}
	return c.raw.New(rows, cols)
}

func (c *checked) Free(m Matrix) {
	if m.Buffer != nil {
		c.raw.Free(m)
	}
}

func (c *checked) Upload(dst Matrix, src []float64) {
	if c.require("Upload", len(src) == dst.Len(), "the lengths differ") && c.admit("Upload", out(&dst, dst.Rows, dst.Cols)) {
		c.raw.Upload(dst, src)
	}
}

func (c *checked) Download(dst []float64, src Matrix) error {
	if c.require("Download", len(dst) == src.Len(), "the lengths differ") &&
		c.admit("Download", in(&src, src.Rows, src.Cols).times(src.Count)) {
		return c.raw.Download(dst, src)
	}
	return c.Sync()
}

func (c *checked) Combine(dst Matrix, alpha float64, a Matrix, beta float64, b Matrix) {
	if alpha == 0 {
		a = dst
	}
	if beta == 0 {
		b = dst
	}
	if c.admitAlike("Combine", &dst, &a, &b) {
		c.raw.Combine(dst, alpha, a, beta, b)
	}
}

func (c *checked) Multiply(dst, a, b Matrix) {
	if c.admitAlike("Multiply", &dst, &a, &b) {
		c.raw.Multiply(dst, a, b)
	}
}

func (c *checked) admitAlike(op string, dst, a, b *Matrix) bool {
	rows, cols, count := dst.Rows, dst.Cols, dst.Count
	return c.admit(op, out(dst, rows, cols).times(count), in(a, rows, cols).times(count), in(b, rows, cols).times(count))
}

func (c *checked) Clip(a Matrix, limit float64) {
	if c.require("Clip", limit > 0, "the limit is not positive") && c.admit("Clip", out(&a, a.Rows, a.Cols)) {
		c.raw.Clip(a, limit)
	}
}

func (c *checked) RowDots(dst, a, b Matrix) {
	if c.admit("RowDots", out(&dst, a.Rows, 1), in(&a, a.Rows, a.Cols), in(&b, a.Rows, a.Cols)) {
		c.raw.RowDots(dst, a, b)
	}
}

func (c *checked) Select(dst, src Matrix, rows, cols []int) {
	length := func(list []int, all int) int {
		if list == nil {
			return all
		}
		return len(list)
	}
	if c.require("Select", within(rows, src.Rows) && within(cols, src.Cols), "an index is out of range") &&
		c.admit("Select", out(&dst, length(rows, src.Rows), length(cols, src.Cols)), in(&src, src.Rows, src.Cols)) {
		c.raw.Select(dst, src, rows, cols)
	}
}

func within(indices []int, n int) bool {
	for _, i := range indices {
		if i < 0 || i >= n {
			return false
		}
	}
	return true
}

func (c *checked) Mirror(a Matrix) {
	if c.admit("Mirror", out(&a, a.Rows, a.Rows).times(a.Count)) {
		c.raw.Mirror(a)
	}
}

func (c *checked) Power(dst, x Matrix, p float64, signed bool) {
	if c.require("Power", p > 0, "the exponent is not positive") &&
		c.admit("Power", out(&dst, x.Rows, x.Cols), dense(&x, x.Rows, x.Cols)) {
		c.raw.Power(dst, x, p, signed)
	}
}

func (c *checked) Damping(dst, x Matrix, a, b, e float64) {
	if c.require("Damping", a > 0 && b > 0 && e > 0 && x.Cols > 0, "a parameter is not positive") &&
		c.admit("Damping", out(&dst, x.Rows, 1), dense(&x, x.Rows, x.Cols)) {
		c.raw.Damping(dst, x, a, b, e)
	}
}

func (c *checked) Monomials(dst, x Matrix, terms *Terms, weight Matrix) {
	valid := true
	for _, run := range terms.Runs {
		valid = valid && within(run.Prefix, x.Cols) && 0 <= run.From && run.From < run.To && run.To <= x.Cols
	}
	operands := []operand{out(&dst, x.Rows, terms.Len()), dense(&x, x.Rows, x.Cols)}
	if weight.Count > 0 {
		operands = append(operands, dense(&weight, x.Rows, 1))
	}
	if c.require("Monomials", valid, "an index is out of range") && c.admit("Monomials", operands...) {
		c.raw.Monomials(dst, x, terms, weight)
	}
}

func (c *checked) Gram(y Matrix, sums ...Sum) {
	operands := make([]operand, 0, len(sums)+1)
	for i := range sums {
		operands = append(operands, out(&sums[i].To, y.Cols, y.Cols).times(y.Count))
	}
	if c.require("Gram", len(sums) == 1 || len(sums) == 2, "it takes one or two sums") &&
		c.admit("Gram", append(operands, dense(&y, y.Rows, y.Cols).times(y.Count))...) && y.Rows > 0 {
		c.raw.Gram(y, sums...)
	}
}

func (c *checked) QuadraticGram(dst, x Matrix) {
	n := Staircase{x.Cols}.Len()
	if c.admit("QuadraticGram", out(&dst, n, n), dense(&x, x.Rows, x.Cols)) && x.Rows > 0 {
		c.raw.QuadraticGram(dst, x)
	}
}

func (c *checked) QuarticForm(dst, x, m Matrix) {
	n := Staircase{x.Cols}.Len()
	if c.require("QuarticForm", n > 0, "there are no variables") &&
		c.admit("QuarticForm", out(&dst, x.Rows, 1), dense(&x, x.Rows, x.Cols), dense(&m, n, n)) {
		c.raw.QuarticForm(dst, x, m)
	}
}

func (c *checked) Gemm(alpha float64, a, b Matrix, beta float64, dst Matrix) {
	m, k, n, count := a.Rows, a.Cols, b.Cols, dst.Count
	switch {
	case !c.admit("Gemm", out(&dst, m, n).times(count), in(&a, m, k).times(count), in(&b, k, n).times(count)):
	case k == 0:
		c.Combine(dst, beta, dst, 0, dst)
	default:
		c.raw.Gemm(alpha, a, b, beta, dst)
	}
}

func (c *checked) Cholesky(a Matrix) (bool, error) {
	if !c.admit("Cholesky", out(&a, a.Rows, a.Rows)) {
		err := c.Sync()
		return err == nil, err
	}
	return c.raw.Cholesky(a)
}

func (c *checked) PivotedCholesky(a Matrix, tol float64) ([]int, error) {
	if !c.require("PivotedCholesky", tol >= 0, "the tolerance is negative") ||
		!c.admit("PivotedCholesky", out(&a, a.Rows, a.Rows)) {
		return []int{}, c.Sync()
	}
	order, err := c.raw.PivotedCholesky(a, tol)
	if order == nil {
		order = []int{} // a nil list would mean "all" to Select
	}
	return order, err
}

func (c *checked) Solve(r Matrix, transposed bool, b Matrix) {
	if c.admit("Solve", out(&b, r.Rows, b.Cols), dense(&r, r.Rows, r.Rows)) {
		c.raw.Solve(r, transposed, b)
	}
}

func (c *checked) Eigen(a, vectors Matrix) ([]float64, error) {
	n := a.Rows
	if !c.require("Eigen", vectors.Cols <= n, "more eigenvectors are wanted than exist") ||
		!c.admit("Eigen", out(&vectors, n, vectors.Cols), out(&a, n, n)) {
		return nil, c.Sync()
	}
	return c.raw.Eigen(a, vectors)
}
