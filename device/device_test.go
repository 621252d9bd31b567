package device_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

func Example() {
	b, _, err := device.Open(device.Options{Work: 1e6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Info().Kind, b.Close())
	// Output: cpu <nil>
}

func TestChoice(t *testing.T) {
	emulator.Load(t)
	for opt, want := range map[device.Options]backend.Kind{
		{Work: 1e9}:                       backend.CPU,
		{Work: 1e12}:                      backend.GPU,
		{Work: 1e12, Backend: device.CPU}: backend.CPU,
		{Backend: device.GPU}:             backend.GPU,
	} {
		b, warning, err := device.Open(opt)
		tm.Must(t, err)
		if b.Info().Kind != want || warning != "" {
			t.Errorf("%+v gave the %s and the warning %q", opt, b.Info().Kind, warning)
		}
		tm.Must(t, b.Close())
	}
}
