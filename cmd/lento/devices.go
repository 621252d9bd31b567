package main

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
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
	entries := []deviceEntry{{info.Kind, info.Name, info.Detail, info.Memory, true, false}}
	cards, why := gpu.Devices()
	for _, card := range cards {
		detail := fmt.Sprintf("device %d, compute capability %d.%d", card.Index, card.Major, card.Minor)
		if !card.Supported() {
			detail += ", too old"
		}
		entries = append(entries, deviceEntry{backend.GPU, card.Name, detail, card.Memory, card.Supported(), card.Emulated})
	}
	keys := map[string]any{"devices": entries, "binding": gpu.Binding, "gpu_error": nil}
	if why != nil {
		keys["gpu_error"] = why.Error()
	}
	return result{value: keys, outcome: *outcome, table: func(w io.Writer) {
		for _, e := range entries {
			line(w, "%s\t%s\t%s\t%s", e.Kind, e.Name, hostmem.Format(float64(e.Memory)), e.Detail)
		}
		if why != nil {
			line(w, "gpu\t%v", why)
		}
		line(w, "\nGPU binding: %s", gpu.Binding)
	}}, nil
}
