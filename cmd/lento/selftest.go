package main

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
)

func selftestCommand() *cli.Command {
	return &cli.Command{
		Name:  "selftest",
		Usage: "check every operation of a backend against a plain reference",
		Description: "Tests the GPU if there is one, and otherwise the CPU. The exit status is 1 if a case fails.\n\n" +
			"Example:\n  lento selftest --backend gpu",
		Flags:  []cli.Flag{sizeFlag("full, but small on the emulator")},
		Action: action(runSelftest),
	}
}

type failure struct {
	Case  string `json:"case"`
	Error string `json:"error"`
}

func runSelftest(r *run) (result, error) {
	small, err := isSmall(r.Context)
	if err := cmp.Or(err, needArgs(r.Context, 0, 0)); err != nil {
		return result{}, err
	}
	b, err := r.open(math.Inf(1))
	if err != nil {
		return result{}, err
	}
	size := backendtest.Full
	if small || b.Info().Emulated && !r.IsSet("size") {
		size = backendtest.Small
	}
	cases, passed, failures := backendtest.Cases(size), 0, []failure{}
	for i, c := range cases {
		r.progress.set("self-test", float64(i)/float64(len(cases)))
		if err := c.Run(b); err != nil {
			failures = append(failures, failure{c.Name, err.Error()})
		} else {
			passed++
		}
		if err := r.Err(); err != nil {
			return result{}, err
		}
		if b.Sync() != nil { // the device itself has failed, and would fail all later cases
			break
		}
	}
	if len(failures) > 0 {
		err = fmt.Errorf("the self-test failed, first at %s", failures[0].Case)
	}
	return selftestResult(b.Info(), passed, len(cases), failures), err
}

func selftestResult(info backend.Info, passed, all int, failures []failure) result {
	keys := map[string]any{"passed": passed, "failed": len(failures), "cases": all, "failures": failures, "detail": info.Detail}
	return result{keys, func(w io.Writer) {
		for _, f := range failures {
			line(w, "FAILED %s: %s", f.Case, f.Error)
		}
		line(w, "%d of %d cases passed on the %s backend: %s (%s)", passed, all, info.Kind, info.Name, info.Detail)
	}}
}
