package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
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

// selftest is the result of the command.
type selftest struct {
	Cases    int       `json:"cases"`
	Passed   int       `json:"passed"`
	Failed   int       `json:"failed"`
	Failures []failure `json:"failures"`
	Detail   string    `json:"detail"`

	info backend.Info
}

func runSelftest(r *run) (result, error) {
	if err := cmp.Or(r.oneOfItsWords("size"), r.needArgs(0, 0)); err != nil {
		return result{}, err
	}
	var t *selftest
	outcome, err := lento.Compute(r.ctx, lento.Estimate{Operations: math.Inf(1)}, func(b backend.Backend, _ []backend.Backend) (err error) {
		if t != nil { // a card that fails is a result, which no run on the CPU may replace
			return errors.New("the GPU failed during the self-test; --backend gpu shows its error")
		}
		t, err = r.selftest(b)
		return err
	}, r.settings)
	if t == nil {
		return result{}, err
	}
	if t.Failed > 0 {
		err = fmt.Errorf("the self-test failed, first at %s", t.Failures[0].Case)
	}
	if outcome == nil { // the device has failed so badly that it could not be closed
		outcome = &lento.Outcome{Hardware: lento.Hardware{Backend: t.info.Kind, Device: t.info.Name, Emulated: &t.info.Emulated}}
	}
	return result{value: t, outcome: *outcome, table: func(w io.Writer) {
		for _, f := range t.Failures {
			line(w, "FAILED %s: %s", f.Case, f.Error)
		}
		line(w, "%d of %d cases passed on the %s backend: %s (%s)", t.Passed, t.Cases, t.info.Kind, t.info.Name, t.info.Detail)
	}}, err
}

// selftest runs the conformance suite. A case that fails is part of the result, and no error.
func (r *run) selftest(b backend.Backend) (*selftest, error) {
	size := backendtest.Full
	if r.String("size") == "small" || b.Info().Emulated && !r.IsSet("size") {
		size = backendtest.Small
	}
	cases := backendtest.Cases(size)
	t := &selftest{Cases: len(cases), Failures: []failure{}, Detail: b.Info().Detail, info: b.Info()}
	for i, c := range cases {
		r.progress.set("self-test", float64(i)/float64(len(cases)))
		if err := c.Run(b); err != nil {
			t.Failures = append(t.Failures, failure{c.Name, err.Error()})
			t.Failed++
		} else {
			t.Passed++
		}
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if b.Sync() != nil { // the device itself has failed, and would fail all later cases
			break
		}
	}
	return t, nil
}
