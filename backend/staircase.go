package backend

// Staircase lays out the distinct fourth moments of N variables so that a matrix product yields them.
//
// The products x_i x_j (i <= j) are listed twice. The left list, a row of the table each, is ordered by j and then i.
// The right list, a column each, is ordered by i and then j, which is the order of a quadratic expansion. The moment of
// x_i x_j x_k x_l with i <= j <= k <= l lies at row (i, j) and column (k, l). So a row needs only the columns from
// First on, and these form a staircase that covers a sixth of the table for large N, where a triangle covers half.
type Staircase struct {
	N int
}

// Pair holds the indices I <= J of a product of two variables.
type Pair struct {
	I, J int
}

// Len returns the number of rows of the table, which is also the number of columns.
func (s Staircase) Len() int { return s.N * (s.N + 1) / 2 }

// Row returns the row of the pair i <= j.
func (s Staircase) Row(i, j int) int { return j*(j+1)/2 + i }

// Col returns the column of the pair k <= l.
func (s Staircase) Col(k, l int) int { return k*s.N - k*(k+1)/2 + l }

// First returns the first column that the row of p needs. It never falls from one row to the next.
func (s Staircase) First(p Pair) int { return s.Col(p.J, p.J) }

// Pairs returns the pair of each row and of each column.
func (s Staircase) Pairs() (left, right []Pair) {
	left, right = make([]Pair, s.Len()), make([]Pair, s.Len())
	for i := range s.N {
		for j := i; j < s.N; j++ {
			left[s.Row(i, j)] = Pair{i, j}
			right[s.Col(i, j)] = Pair{i, j}
		}
	}
	return left, right
}
