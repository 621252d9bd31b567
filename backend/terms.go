package backend

// Terms lists monomials in the entries of a row. It does not change once built, so a backend may keep its own form of
// it by the pointer.
type Terms struct {
	Runs []Run
}

// Run stands for To-From consecutive terms: the product of the entries in Prefix, times each entry from From to To-1.
type Run struct {
	Prefix   []int
	From, To int
}

// Len returns the number of terms.
func (t *Terms) Len() int {
	n := 0
	for _, run := range t.Runs {
		n += run.To - run.From
	}
	return n
}
