package backend

// Buffer is a backend's handle on one allocation.
type Buffer interface {
	// Len returns the number of entries.
	Len() int
}

// Matrix is a view of a backend's memory as a batch of matrices, usually of one. Entry (i, j) of member s lies at
// Offset + s Step + i RowStride + j ColStride. No stride is negative. Making a view copies nothing.
type Matrix struct {
	Buffer               Buffer
	Offset               int
	Rows, Cols           int
	RowStride, ColStride int
	Count, Step          int // the members of the batch, and the distance between them
}

// Contiguous returns the first rows x cols entries of buf as a row-major matrix.
func Contiguous(buf Buffer, rows, cols int) Matrix {
	return Matrix{Buffer: buf, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1, Count: 1}
}

// Len returns the number of entries in all members.
func (m Matrix) Len() int { return m.Count * m.Rows * m.Cols }

// Dense reports whether the entries of each row are adjacent and no row repeats another.
func (m Matrix) Dense() bool {
	return (m.ColStride == 1 || m.Cols <= 1) && (m.RowStride >= m.Cols || m.Rows <= 1)
}

// T returns the transpose of each member.
func (m Matrix) T() Matrix {
	m.Rows, m.Cols = m.Cols, m.Rows
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	return m
}

// RowRange returns rows from to to-1 of each member.
func (m Matrix) RowRange(from, to int) Matrix {
	m.Offset += from * m.RowStride
	m.Rows = to - from
	return m
}

// ColRange returns columns from to to-1 of each member.
func (m Matrix) ColRange(from, to int) Matrix {
	m.Offset += from * m.ColStride
	m.Cols = to - from
	return m
}

// Square returns the block on the diagonal that spans rows and columns from to to-1.
func (m Matrix) Square(from, to int) Matrix { return m.RowRange(from, to).ColRange(from, to) }

// Diagonal returns the diagonal of each member as a column.
func (m Matrix) Diagonal() Matrix {
	m.Rows, m.Cols = min(m.Rows, m.Cols), 1
	m.RowStride += m.ColStride
	return m
}

// Repeat stretches a single row, column or entry to rows x cols.
func (m Matrix) Repeat(rows, cols int) Matrix {
	if m.Rows == 1 {
		m.Rows, m.RowStride = rows, 0
	}
	if m.Cols == 1 {
		m.Cols, m.ColStride = cols, 0
	}
	return m
}

// Reshape reads the first rows x cols entries of each member, which must be contiguous, as a row-major matrix.
func (m Matrix) Reshape(rows, cols int) Matrix {
	m.Rows, m.Cols, m.RowStride, m.ColStride = rows, cols, cols, 1
	return m
}

// Stacked reads one matrix as a batch of count members that lie one below another.
func (m Matrix) Stacked(count int) Matrix {
	m.Rows /= count
	m.Count, m.Step = count, m.Rows*m.RowStride
	return m
}

// Abreast reads one matrix as a batch of count members that lie side by side.
func (m Matrix) Abreast(count int) Matrix { return m.T().Stacked(count).T() }

// Member returns member s of the batch. A batch of one serves for every s.
func (m Matrix) Member(s int) Matrix {
	if m.Count > 1 {
		m.Offset += s * m.Step
	}
	m.Count, m.Step = 1, 0
	return m
}
