package gpu_test

import (
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/gpu"
)

// The same code runs on a card where there is one, and on the CPU elsewhere.
func Example() {
	b, err := gpu.Open(0)
	if err != nil {
		b = cpu.New(cpu.Options{})
	}
	s := backend.NewScope(b)
	x := s.Put(3, 2, []float64{1, 2, 3, 4, 5, 6})
	fmt.Println(backend.Values(s, s.Product(x.T(), x)))
	fmt.Println(b.Close())
	// Output:
	// [35 44 44 56] <nil>
	// <nil>
}
