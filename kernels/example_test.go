package kernels_test

import (
	"fmt"

	"github.com/lento/lento/kernels"
)

// The driver knows a fatbin by its first four bytes.
func Example() {
	fmt.Printf("%x\n", kernels.Fatbin[:4])
	// Output: 50ed55ba
}
