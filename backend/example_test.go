package backend_test

import (
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
)

// Views select and transpose without a copy, and an error can show only where values come back.
func Example() {
	b := cpu.New(cpu.Options{})
	s := backend.NewScope(b)
	x := s.Put(3, 2, []float64{1, 2, 3, 4, 5, 6})
	later := x.RowRange(1, 3)
	fmt.Println(backend.Values(s, s.Product(later.T(), later)))
	s.Release()
	fmt.Println(b.Close())
	// Output:
	// [34 42 42 52] <nil>
	// <nil>
}
