package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento"
	"github.com/lento/lento/cmd/lento/internal/slurm"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/version"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// maxShares keeps the names of all shares within what one command line may hold.
const maxShares = 10_000

// planSlurm checks all that can be checked without reading the rows, and spells out the commands of the jobs.
func (r *slurmRun) planSlurm(m roundFit) (*slurm.Plan, error) {
	plan := &slurm.Plan{Shares: r.Int("slurm"), Check: func(path string) error {
		_, err := stats.ReadMeta(path)
		return err
	}}
	if err := cmp.Or(r.checkSlurmFlags(), r.readSbatchOptions(plan), r.needArgs(1, -1), r.needOutput()); err != nil {
		return nil, err
	}
	method, err := m.method(r.run, "")
	if err != nil {
		return nil, err
	}
	rounds, err := lento.PlanRounds(r.ctx, r.data(r.Args().Slice()), method, r.settings)
	if err != nil {
		return nil, blameSlurm(err)
	}
	plan.Rounds, r.Outcome = rounds.Rounds, rounds.Outcome
	if plan.Output, err = absolute(r.String("output")); err != nil {
		return nil, err
	}
	plan.Folder = plan.Output + ".slurm"
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}

	dataFlags, names := flagNames(withDataFlags()), r.Args().Slice()
	gathering := r.given(slices.Concat(m.flags, dataFlags, []string{"seed"}))
	finishing := r.given(slices.DeleteFunc(append(flagNames(m.fit().Flags), "seed"), func(name string) bool {
		return name == "output" || name == "complete" || slices.Contains(dataFlags, name)
	}))
	var rows []string
	if m.kind != sqfa.Kind && r.IsSet("labels") { // the decoder of slow features needs the rows
		finishing, rows = append(finishing, r.given(dataFlags)...), names
	}
	plan.Key = digest(version.String(), m.kind, plan.Shares, gathering, names, rounds.FromFiles, stamps(rounds.Files...))
	start, _, _ := strings.Cut(r.String("start"), ":")
	plan.FinishKey = digest(finishing, stamps(start, r.String("start")))

	text := slurm.Text
	plan.Gather = func(round int) []slurm.Word {
		words := slices.Concat(text(program, "stats", m.kind), text(gathering...), r.machineFlags(true),
			text("--round", strconv.Itoa(round)), []slurm.Word{"--shard", slurm.Share, "--output", slurm.Target})
		if round > 1 {
			words = append(words, "--map", slurm.Previous)
		}
		return slices.Concat(words, text("--"), text(names...))
	}
	machine := r.machineFlags(!r.IsSet("sbatch-merge"))
	plan.Merge = slices.Concat(text(program, "stats", "map", "--complete"), machine,
		[]slurm.Word{"--output", slurm.Target, slurm.First, slurm.Others})
	plan.Finish = slices.Concat(text(program, m.kind, "fit", "--complete", "--json", "--output", plan.Output), text(finishing...),
		machine, []slurm.Word{"--stats", slurm.First, "--", slurm.Others}, text(rows...))
	return plan, nil
}

func (r *run) checkSlurmFlags() error {
	if r.IsSet("stats") || slices.ContainsFunc(classFileFlags, r.IsSet) {
		return usagef("--slurm shares out rows of DATA, and statistics hold none; fit from them without --slurm")
	}
	if n := r.Int("slurm"); n < 1 || n > maxShares {
		return usagef("--slurm takes a number of shares from 1 to %d, not %d", maxShares, n)
	}
	if r.Bool("wait") && r.Bool("dry-run") {
		return usagef("--wait and --dry-run exclude each other")
	}
	if info, err := os.Stat(r.String("output")); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return usagef("with --slurm, -o must name a file that the cluster's nodes can write")
	}
	return nil
}

// blameSlurm rewords an error of gathering statistics for a user who asked only for --slurm.
func blameSlurm(err error) error {
	if wrong := new(dataset.OptionError); errors.As(err, &wrong) && wrong.Flag == "shard" {
		return usagef("--slurm: %s", wrong.Reason)
	}
	if need, _, found := strings.Cut(err.Error(), "; fit from the data itself"); found {
		return usagef("%s; --slurm fits from statistics, so leave it out and run the fit as one job", need)
	}
	return err
}

func (r *run) readSbatchOptions(plan *slurm.Plan) (err error) {
	if plan.Array, err = slurm.ParseOptions(r.texts("sbatch")...); err != nil {
		return usagef("--sbatch: %w", err)
	}
	plan.Single = plan.Array
	if r.IsSet("sbatch-merge") {
		if plan.Single, err = slurm.ParseOptions(r.texts("sbatch-merge")...); err != nil {
			return usagef("--sbatch-merge: %w", err)
		}
	}
	return nil
}

// machineFlags returns the flags that say where a job computes. Only one with the user's --sbatch is sure of its GPUs.
func (r *run) machineFlags(asAsked bool) []slurm.Word {
	words := []slurm.Word{"--threads", slurm.Threads}
	if r.IsSet("threads") {
		words = slurm.Text(r.given([]string{"threads"})...)
	}
	if asAsked || r.String("backend") == "cpu" {
		words = append(words, slurm.Text(r.given([]string{"backend", "devices"})...)...)
	}
	return words
}

// given returns those of the named flags that are set, as one word for each value.
func (r *run) given(names []string) (flags []string) {
	for _, name := range names {
		if !r.IsSet(name) {
			continue
		}
		values, isRepeated := r.Value(name).([]string)
		if !isRepeated {
			values = []string{fmt.Sprint(r.Value(name))}
		}
		for _, value := range values {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	return flags
}

// absolute returns the one spelling of a path whose folder exists, so that a fit finds its jobs from anywhere.
func absolute(path string) (string, error) {
	folder, name := filepath.Split(path)
	home, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		folder = home + string(filepath.Separator) + folder
	}
	folder, err = filepath.EvalSymlinks(folder)
	return filepath.Join(folder, name), err
}

// stamps returns the place, size and time of each of the files that exist.
func stamps(paths ...string) (all []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			place, _ := absolute(path) // the file was just found there
			all = append(all, fmt.Sprintf("%q %d %d", place, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return all
}

func digest(values ...any) string {
	text, _ := json.Marshal(values) // options that a model can store
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
