package main

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/device"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/base/hostmem"
)

func devicesCommand() *cli.Command {
	return &cli.Command{
		Name:        "devices",
		Usage:       "list the CPU and the GPUs, or say why there is no GPU",
		Description: "Example:\n  lento devices",
		Action:      action(runDevices),
	}
}

type deviceEntry struct {
	Kind     backend.Kind `json:"kind"`
	Name     string       `json:"name"`
	Detail   string       `json:"detail"`
	Memory   int64        `json:"memory"`
	Usable   bool         `json:"usable"`
	Emulated bool         `json:"emulated"`
	// These are the rates that auto assumes. The second is 0 where no product would take the int8 tensor cores.
	GFLOPS     float64 `json:"estimated_gflops"`
	Int8GFLOPS float64 `json:"estimated_int8_gflops"`
}

func (e deviceEntry) rates() string {
	switch {
	case !e.Usable:
		return "-"
	case e.Int8GFLOPS > 0:
		return fmt.Sprintf("%.0f GFLOP/s, %.0f through int8 (estimates)", e.GFLOPS, e.Int8GFLOPS)
	}
	return fmt.Sprintf("%.0f GFLOP/s (estimate)", e.GFLOPS)
}

func runDevices(r *run) (result, error) {
	if err := r.needArgs(0, 0); err != nil {
		return result{}, err
	}
	outcome, err := lento.Compute(r.ctx, lento.Estimate{}, func(backend.Backend, []backend.Backend) error { return nil }, r.settings)
	if err != nil {
		return result{}, err
	}
	host := cpu.New(cpu.Options{})
	info := host.Info()
	if err := host.Close(); err != nil {
		return result{}, err
	}
	entries := []deviceEntry{{info.Kind, info.Name, info.Detail, info.Memory, true, false, device.CPURate(0) / 1e9, 0}}
	cards, why := gpu.Devices()
	for _, card := range cards {
		detail := fmt.Sprintf("device %d, compute capability %d.%d", card.Index, card.Major, card.Minor)
		if !card.Supported() {
			detail += ", too old"
		}
		rates := card.Rates(device.TypicalOrder)
		entries = append(entries, deviceEntry{
			backend.GPU, card.Name, detail, card.Memory, card.Supported(), card.Emulated, rates.Float64 / 1e9, rates.Int8 / 1e9,
		})
	}
	keys := map[string]any{"devices": entries, "binding": gpu.Binding, "gpu_error": nil}
	if why != nil {
		keys["gpu_error"] = why.Error()
	}
	return result{value: keys, outcome: *outcome, table: func(w io.Writer) {
		for _, e := range entries {
			line(w, "%s\t%s\t%s\t%s\t%s", e.Kind, e.Name, hostmem.Format(float64(e.Memory)), e.rates(), e.Detail)
		}
		if why != nil {
			line(w, "gpu\t%v", why)
		}
		line(w, "\n--backend auto assumes these rates for a Gram matrix of order %d, and %g s to start a GPU.",
			device.TypicalOrder, device.StartSeconds)
		line(w, "GPU binding: %s", gpu.Binding)
	}}, nil
}
