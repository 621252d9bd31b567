package device_test

import (
	"fmt"
	"log"

	"github.com/lento/lento/device"
)

func Example() {
	b, _, err := device.Open(device.Options{Work: 1e6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Info().Kind, b.Close())
	// Output: cpu <nil>
}
