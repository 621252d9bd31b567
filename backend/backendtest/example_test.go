package backendtest_test

import (
	"fmt"

	"github.com/lento/lento/backend/backendtest"
	"github.com/lento/lento/cpu"
)

// A backend of your own takes the place of the CPU's, and should pass every case.
func Example() {
	b := cpu.New(cpu.Options{})
	for _, c := range backendtest.Cases(backendtest.Small)[:3] {
		if err := c.Run(b); err != nil {
			fmt.Println(c.Name, "fails:", err)
		}
	}
	fmt.Println(b.Close())
	// Output: <nil>
}
