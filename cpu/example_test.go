package cpu_test

import (
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
)

// A backend of two threads factors a matrix as R'R. It can also be the Backend in the options of any fit.
func Example() {
	b := cpu.New(cpu.Options{Threads: 2})
	a := backend.NewScope(b).Put(2, 2, []float64{4, 2, 2, 10})
	fmt.Println(b.Cholesky(a))
	fmt.Println(backend.Values(b, a.Diagonal()))
	fmt.Println(b.Close())
	// Output:
	// true <nil>
	// [2 3] <nil>
	// <nil>
}
