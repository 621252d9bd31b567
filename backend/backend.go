// Package backend is the interface between lento's methods and the hardware that runs them.
//
// A [Backend] owns memory, which it hands out as [Matrix] views, and runs operations on it. Data stays in that memory
// from one operation to the next. These rules hold for every operation:
//
//   - All arithmetic is in float64, or as accurate. The same calls on the same backend and machine give the same bytes, whatever the
//     number of threads.
//   - An input may be any view, unless the operation says that it must be dense (see [Matrix.Dense]). An output must be
//     dense, and must not overlap an input unless the operation allows it.
//   - An operation that takes batches applies to each member in turn. An input of one member serves them all.
//   - Where only the upper triangle of a matrix counts, the entries below the diagonal do not affect the result, and
//     those of an output may hold anything afterwards.
//   - An operation whose output is empty does nothing.
//   - Operations may run asynchronously, in order. The first failure sticks: later operations do nothing, and every
//     call that returns an error returns it. So code checks for errors only where values come back to the host.
//   - Shapes that do not fit together are such a failure, never a panic.
//   - One goroutine uses a backend at a time.
package backend

// Backend runs lento's matrix operations on one device.
type Backend interface {
	Device
	Entrywise
	Expander
	Algebra
	Geometry
	Decoding
}

// Device manages a backend's memory and execution.
type Device interface {
	// Info describes the device.
	Info() Info
	// Usage reports what the backend has done so far.
	Usage() Usage
	// New returns a contiguous rows x cols matrix of zeros. After a failure the matrix has its shape but no memory.
	New(rows, cols int) Matrix
	// Free releases the memory behind m, which may be any view of a matrix from New.
	Free(m Matrix)
	// Upload copies src, in row-major order, to the dense matrix dst. The caller may reuse src at once.
	Upload(dst Matrix, src []float64)
	// Download copies src to dst, in row-major order, one member of a batch after another.
	Download(dst []float64, src Matrix) error
	// Sync waits for all operations to finish.
	Sync() error
	// Close releases the device and all memory.
	Close() error
}

// Entrywise holds the operations that take one pass over their operands.
type Entrywise interface {
	// Combine sets dst = alpha a + beta b, for batches. An operand whose weight is 0 is not read and may be the zero
	// Matrix. Either operand may be the same view as dst.
	Combine(dst Matrix, alpha float64, a Matrix, beta float64, b Matrix)
	// Multiply sets dst[i,j] = a[i,j] b[i,j], for batches. Either operand may be the same view as dst.
	Multiply(dst, a, b Matrix)
	// Clip moves the entries of a that lie beyond -limit or limit to there. limit is positive. A NaN stays one.
	Clip(a Matrix, limit float64)
	// RowDots sets dst[i,0] to the dot product of row i of a and row i of b.
	RowDots(dst, a, b Matrix)
	// Select sets dst[i,j] = src[rows[i],cols[j]]. A nil list stands for all rows, or all columns, in order.
	Select(dst, src Matrix, rows, cols []int)
	// Mirror copies the upper triangle of the square matrix a to its lower one, for batches.
	Mirror(a Matrix)
}

// Expander holds the steps of non-linear expansions and the moments of their results. All its inputs must be dense.
type Expander interface {
	// Power sets dst[i,j] = |x[i,j]|^p, with the sign of x[i,j] if signed. p is positive.
	Power(dst, x Matrix, p float64, signed bool)
	// Damping sets dst[i,0] = (a + r^b)^-e, where r is the root mean square of row i of x. a, b and e are positive.
	Damping(dst, x Matrix, a, b, e float64)
	// Monomials sets dst[i,j] to term j of row i of x, times weight[i,0] unless weight is the zero Matrix.
	Monomials(dst, x Matrix, terms *Terms, weight Matrix)
	// Gram adds Weight y'y to the upper triangle of each of one or two sums, for batches. The product is formed once.
	Gram(y Matrix, sums ...Sum)
	// QuadraticGram adds Z'Z to the upper triangle of dst. Row t of Z holds the n(n+1)/2 products x[t,i] x[t,j] with
	// i <= j, ordered by i and then j. Only the distinct fourth moments are computed: see [Staircase].
	QuadraticGram(dst, x Matrix)
	// QuarticForm sets dst[t,0] = z' M z, where z is row t of the Z of QuadraticGram and M is symmetric, given by the
	// upper triangle of m.
	QuarticForm(dst, x, m Matrix)
}

// Algebra holds dense linear algebra.
type Algebra interface {
	// Gemm sets c = alpha a b + beta c, for batches. With beta 0 the old c is not read.
	Gemm(alpha float64, a, b Matrix, beta float64, c Matrix)
	// Cholesky replaces the upper triangle of the symmetric matrix a by R, where R'R = a. It reports false, and leaves
	// a undefined, if a pivot is not positive.
	Cholesky(a Matrix) (ok bool, err error)
	// PivotedCholesky factors the symmetric matrix given by the upper triangle of a. Each step takes the largest
	// remaining pivot, and of equal ones that of the first column of a; it stops when none exceeds tol. It returns the
	// columns taken, in order, and leaves R, where R'R = a[order,order], in the leading upper triangle of a.
	PivotedCholesky(a Matrix, tol float64) (order []int, err error)
	// Solve replaces b by R^-1 b, or by R'^-1 b if transposed. R is the upper triangle of the dense matrix r.
	Solve(r Matrix, transposed bool, b Matrix)
	// Eigen returns the k largest eigenvalues, in descending order, of the symmetric matrix given by the upper triangle
	// of a, and sets the columns of the n x k matrix vectors to orthonormal eigenvectors. It leaves a undefined. A
	// matrix that is not finite is a failure.
	Eigen(a, vectors Matrix) (values []float64, err error)
}

// Sum is a weighted destination of [Expander.Gram].
type Sum struct {
	To     Matrix
	Weight float64
}

// Kind is the family of a backend.
type Kind string

// The two kinds of backend.
const (
	CPU Kind = "cpu"
	GPU Kind = "gpu"
)

// Info describes a device.
type Info struct {
	Kind     Kind
	Name     string // the hardware
	Detail   string // how lento drives it: instruction set and threads, or architecture and binding
	Memory   int64  // bytes that were available when the backend was opened
	Capacity int64  // all of a GPU's memory, in bytes
	Block    int    // entries that a block of streamed rows should hold for the device to work well
	Threads  int    // the most of the host's threads that a CPU uses, or 0 for a GPU
	Emulated bool   // a test stand-in for a GPU, whose timings mean nothing
}

// Usage counts a backend's work. A CPU has no launches, synchronisations or transfers.
type Usage struct {
	Launches     int64 `json:"launches"`
	Syncs        int64 `json:"syncs"`
	Int8Products int64 `json:"int8_products"` // the products that a GPU formed from residues, on its int8 tensor cores
	Uploaded     int64 `json:"bytes_uploaded"`
	Downloaded   int64 `json:"bytes_downloaded"`
	Live         int64 `json:"-"`          // bytes in matrices that have not been freed
	Peak         int64 `json:"peak_bytes"` // the most bytes in use at once
}
