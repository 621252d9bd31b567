package device

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/base/hostmem"
)

// These are estimates, by which Auto chooses. None has been measured on a card.
const (
	// StartSeconds is the time to load the driver and to create a context.
	StartSeconds = 0.4
	// TypicalOrder stands for the order of a job's matrices where that is not known.
	TypicalOrder = 2048

	threadRate   = 20e9 // floating-point operations a second, for one of many busy threads
	transferRate = 10e9 // bytes a second, from pinned memory to a card
	// This share of a job's work is factorisations and thin products, which int8 does not speed up.
	float64Share = 0.1
	// A fit holds at least this many of its largest matrices at once.
	leastMatrices = 5
)

// CPURate estimates the floating-point operations a second of so many threads, or of all if that is 0.
func CPURate(threads int) float64 {
	return threadRate * float64(min(cmp.Or(max(threads, 0), runtime.GOMAXPROCS(0)), runtime.NumCPU()))
}

// MayTakeGPU reports whether [Open] will look for a card, which can take it [StartSeconds].
func (o Options) MayTakeGPU() bool {
	return o.Backend == GPU || o.Backend != CPU && o.secondsOnCPU() > StartSeconds
}

func (o Options) secondsOnCPU() float64 { return o.Work / CPURate(o.Threads) }

// secondsOn leaves out reading the data, which takes as long on either backend.
func (o Options) secondsOn(card gpu.Device) float64 {
	const leastOrder = 64 // below this the CPU loses as much of its rate as a card does
	rates := card.Rates(max(cmp.Or(o.Order, TypicalOrder), leastOrder))
	eachOperation := float64Share/rates.Float64 + (1-float64Share)/max(rates.Float64, rates.Int8)
	return StartSeconds + max(o.Work*eachOperation, 8*o.Entries/transferRate)
}

func (o Options) leastBytes() float64 { return leastMatrices * 8 * float64(o.Order) * float64(o.Order) }

// openFasterGPU opens the card on which the job should end first, unless the CPU should end before it. It returns an error
// only about a card that the job would have gained from. It weighs the times before it creates any context.
func openFasterGPU(opt Options) (backend.Backend, error) {
	if !opt.MayTakeGPU() {
		return nil, nil
	}
	cards, err := gpu.Devices()
	if err != nil {
		return nil, unlessAbsent(err)
	}
	var reason error
	slices.SortStableFunc(cards, func(a, b gpu.Device) int { return cmp.Compare(opt.secondsOn(a), opt.secondsOn(b)) })
	for _, card := range cards {
		if opt.secondsOn(card) > opt.secondsOnCPU() {
			break
		}
		b, err := openIfFits(card, opt.leastBytes())
		if err == nil {
			return b, nil
		}
		reason = cmp.Or(reason, err)
	}
	return nil, reason
}

// openIfFits looks at the card's whole memory first, since only a context can tell how much is free.
func openIfFits(card gpu.Device, bytes float64) (backend.Backend, error) {
	tooSmall := func(info backend.Info) error {
		return fmt.Errorf("the job needs at least %s on a GPU, and %s", hostmem.Format(bytes), describeMemory(info))
	}
	if bytes > float64(card.Memory) {
		return nil, tooSmall(backend.Info{Name: card.Name, Capacity: card.Memory})
	}
	b, err := gpu.Open(card.Index)
	if err != nil {
		return nil, err
	}
	if bytes > float64(b.Info().Memory) {
		return nil, errors.Join(tooSmall(b.Info()), b.Close())
	}
	return b, nil
}

// controlFile is the kernel's side of the driver, which exists only where there is a card.
var controlFile = "/dev/nvidiactl"

// unlessAbsent returns the error of listing the cards, or nil if the machine has none or the user has hidden them.
func unlessAbsent(err error) error {
	visible, chosen := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if chosen && (visible == "" || visible == "-1" || errors.Is(err, gpu.ErrNoDevice)) {
		return nil
	}
	if _, absent := os.Stat(controlFile); absent != nil {
		return nil
	}
	return err
}
