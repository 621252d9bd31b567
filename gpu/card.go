package gpu

import (
	"fmt"
	"os"
	"strings"

	"github.com/lento/lento/gpu/internal/driver"
)

// Device describes a card.
type Device struct {
	Index           int
	Name            string
	Major, Minor    int   // the compute capability
	Memory          int64 // in bytes
	Emulated        bool  // a test stand-in, whose timings mean nothing
	Multiprocessors int
	Clock           float64 // in hertz
	Float64Ratio    int     // how many times faster it is in float32
}

const (
	emulatorName = "lento emulator"
	idleName     = emulatorName + " (idle)" // it computes nothing, so it can take the sizes of a real card
)

func describe(index int, card driver.Device) Device {
	return Device{
		Index: index, Name: card.Name, Major: card.Major, Minor: card.Minor, Memory: card.Memory,
		Emulated:        strings.HasPrefix(card.Name, emulatorName),
		Multiprocessors: card.Multiprocessors, Clock: 1e3 * float64(card.Kilohertz), Float64Ratio: card.Float64Ratio,
	}
}

func (d Device) architecture() int { return 10*d.Major + d.Minor }

// Supported reports whether there are kernels for the card.
func (d Device) Supported() bool { return d.architecture() == 70 || d.architecture() >= 75 }

// float64TensorCores reports whether the card's tensor cores are its fastest way to multiply in float64. That is so for
// the A100, the H100 and the B200, and not for their relatives with a higher minor number.
func (d Device) float64TensorCores() bool { return d.Major >= 8 && d.Major <= 10 && d.Minor == 0 }

func (d Device) int8TensorCores() bool { return d.architecture() >= 75 }

// float64Units returns the multiply-adds in float64 that a multiprocessor does in a cycle, without its tensor cores.
func (d Device) float64Units() float64 {
	float32Units := 128.0
	if d.architecture() <= 80 {
		float32Units = 64
	}
	return float32Units / float64(max(d.Float64Ratio, 1))
}

// block returns the entries in a block of streamed rows: enough to fill a card, or few enough for the emulator.
func (d Device) block() int {
	if d.Emulated && d.Name != idleName {
		return 1 << 15
	}
	return 1 << 24
}

// uploadEntries returns the entries that one pinned buffer holds as float64.
func (d Device) uploadEntries() int { return min(d.block()/32, 1<<18) }

// arithmetic says how a backend forms its large products.
type arithmetic int

const (
	inFloat64        arithmetic = iota
	residuesIfFaster            // residues where plan.go expects them to be faster
	fromResidues                // wherever they can serve
)

const productsVariable = "LENTO_GPU_PRODUCTS"

func (d Device) arithmetic() (arithmetic, error) {
	const slowFloat64 = 16 // a ratio to float32
	switch setting := os.Getenv(productsVariable); {
	case setting == "" && d.int8TensorCores() && d.Float64Ratio >= slowFloat64:
		return residuesIfFaster, nil
	case setting == "" || setting == "float64":
		return inFloat64, nil
	case setting != "int8":
		return 0, fmt.Errorf("%s is %q, but must be float64 or int8", productsVariable, setting)
	case !d.int8TensorCores():
		return 0, fmt.Errorf("%s is int8, but %s has no int8 tensor cores: they need compute capability 7.5", productsVariable, d.Name)
	}
	return fromResidues, nil
}
