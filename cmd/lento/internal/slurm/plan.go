// Package slurm runs a computation of several rounds as a chain of Slurm jobs.
//
// A round is a job array, whose tasks each write a file, and a job that merges those files into one. Every job waits for
// the one before, and Slurm cancels it if that fails. Files appear whole or not at all, so the work folder alone tells
// what is done; the queue tells only whether anything still runs.
package slurm

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

// Plan is a computation. Its commands run in the current folder.
type Plan struct {
	Folder         string // for the work files; an absolute path that all nodes can reach
	Rounds, Shares int
	// Gather is the command for a share of a round, counted from 1. It may use [Share], [Previous] and [Target].
	Gather func(round int) []Word
	// Merge ends a round before the last. It may use [First], [Others] and [Target].
	Merge []Word
	// Finish ends the last round by writing Output. It may use [First] and [Others]. What it prints is the result.
	Finish []Word
	Output string // an absolute path
	// Key stands for all that the shares depend on, and FinishKey for what else Output does.
	Key, FinishKey string
	// Check returns an error if a share's or a round's file is damaged.
	Check func(path string) error

	// Array and Single are the user's options for the job arrays and for the other jobs.
	Array, Single Options

	submitted atomic.Pointer[queue] // see look
}

// Word is a word of a command, as a shell reads it.
type Word string

// The words that a script fills in.
const (
	Share    Word = `"$share"`                   // the task's share, as I/N
	Previous Word = `"$previous"`                // the merged file of the round before
	Target   Word = `"$target"`                  // the file to write
	First    Word = `"$first"`                   // the file of the round's first share
	Others   Word = `"$@"`                       // those of the others
	Threads  Word = `"${SLURM_CPUS_ON_NODE:-0}"` // the job's processors
)

// Text returns words that a shell takes as they are.
func Text(texts ...string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = quote(text)
	}
	return words
}

func quote(text string) Word {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=+@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return Word(text)
	}
	// sbatch reads the script too. No line of it may begin like a directive, or end in a carriage return.
	return Word("'" + strings.NewReplacer("'", `'\''`, "\n", "''\n''").Replace(text) + "'")
}

func join(words []Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = string(w)
	}
	return strings.Join(texts, " ")
}

// Job is a job array, or a job that merges.
type Job struct {
	Round int `json:"round"`
	// Shares lists the tasks of an array, and is nil for a job that merges.
	Shares []int `json:"shares,omitempty"`
	// ID is Slurm's number for it, once it is submitted.
	ID string `json:"id,omitempty"`
}

// Name says what the job does, and names its script.
func (p *Plan) Name(j Job) string {
	switch {
	case j.Shares != nil:
		return fmt.Sprintf("round%d-shares", j.Round)
	case j.Round < p.Rounds:
		return fmt.Sprintf("round%d-merge", j.Round)
	}
	return "fit"
}

// The files of the work folder.
const (
	stateFile  = "jobs.json"
	lockFile   = "lock"
	resultFile = "fit.json"
	stampFile  = "fit.done" // has the time of the output
)

func shareFile(round int, share string) string {
	return fmt.Sprintf("round%d-share%s.npz", round, share)
}
func mergedFile(round int) string { return fmt.Sprintf("round%d-map.npz", round) }

func (p *Plan) logFile(j Job, id, share string) string {
	if j.Shares != nil {
		return fmt.Sprintf("round%d-share%s-job%s.log", j.Round, share, id)
	}
	return fmt.Sprintf("%s-job%s.log", p.Name(j), id)
}

func (p *Plan) path(name string) string { return filepath.Join(p.Folder, name) }

// hasPlainLogs reports whether sbatch can be told where the logs go. A backslash turns its patterns off, and is dropped.
func (p *Plan) hasPlainLogs() bool { return !strings.Contains(p.Folder, `\`) }

// Script returns the script of a job that was planned in the given folder.
func (p *Plan) Script(j Job, home string) string {
	var script strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&script, format+"\n", args...) }
	add("#!/bin/sh\nset -eu\nwork=%s", quote(p.Folder))
	if !p.hasPlainLogs() {
		id := "${SLURM_ARRAY_JOB_ID}"
		if j.Shares == nil {
			id = "${SLURM_JOB_ID}"
		}
		add(`exec >>"$work/%s" 2>&1`, p.logFile(j, id, "${SLURM_ARRAY_TASK_ID}"))
	}
	add("cd %s", quote(home))
	if j.Shares != nil {
		add("share=$SLURM_ARRAY_TASK_ID/%d\ntarget=$work/%s", p.Shares, shareFile(j.Round, "$SLURM_ARRAY_TASK_ID"))
		if j.Round > 1 {
			add("previous=$work/%s", mergedFile(j.Round-1))
		}
		add("exec %s", join(p.Gather(j.Round)))
		return script.String()
	}
	add("first=$work/%s", shareFile(j.Round, "1"))
	add(`set --; i=1; while [ $((i += 1)) -le %d ]; do set -- "$@" "$work/%s"; done`, p.Shares, shareFile(j.Round, "$i"))
	if j.Round < p.Rounds {
		add("target=$work/%s\n%s\nrm -f %s %s", mergedFile(j.Round), join(p.Merge), First, Others)
	} else {
		add(`%s >"$work/%s"`, join(p.Finish), resultFile)
		add(`touch -r %s "$work/%[2]s.new" && mv "$work/%[2]s.new" "$work/%[2]s"`, quote(p.Output), stampFile)
	}
	return script.String()
}

// Command returns the sbatch command for a job, without its script. It waits for the job with the number after, if any.
func (p *Plan) Command(j Job, after string) []string {
	options, log := p.Single, p.logFile(j, "%j", "")
	var array []string
	if j.Shares != nil {
		options, log, array = p.Array, p.logFile(j, "%A", "%a"), []string{"--array=" + Ranges(j.Shares) + p.Array.throttle}
	}
	log = filepath.Join(strings.ReplaceAll(p.Folder, "%", "%%"), log)
	if !p.hasPlainLogs() {
		log = "/dev/null"
	}
	command := append([]string{"sbatch"}, options.words...)
	command = append(append(command, "--parsable", "--job-name="+p.JobName(), "--output="+log, "--open-mode=append"), array...)
	if after != "" {
		command = append(command, "--dependency=afterok:"+after, "--kill-on-invalid-dep=yes")
	}
	return command
}

// Line returns a command as one would type it.
func Line(command []string) string { return join(Text(command...)) }

// Ranges writes rising numbers as 1-3,7.
func Ranges(numbers []int) string {
	var ranges []string
	for from, to := 0, 0; from < len(numbers); from = to {
		for to = from + 1; to < len(numbers) && numbers[to] == numbers[to-1]+1; {
			to++
		}
		text := strconv.Itoa(numbers[from])
		if to > from+1 {
			text += "-" + strconv.Itoa(numbers[to-1])
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ",")
}
