package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/cmd/lento/internal/slurm"
)

func slurmFlags() []cli.Flag {
	const group = "On a Slurm cluster"
	return []cli.Flag{
		&cli.IntFlag{Category: group, Name: "slurm", DefaultText: "fit here",
			Usage: "submit the fit as jobs over `N` shares of the data, and return; a second run redoes what is missing"},
		&cli.GenericFlag{Category: group, Name: "sbatch", Value: new(textList),
			Usage: "pass `OPTIONS` to sbatch, as in '--partition=gpu --gpus=1 --time=2:00:00'"},
		&cli.GenericFlag{Category: group, Name: "sbatch-merge", Value: new(textList),
			Usage: "give the jobs that merge and solve these `OPTIONS` instead"},
		switchFlag(group, "wait", "follow the jobs, and print the fit's result"),
		switchFlag(group, "dry-run", "print the sbatch commands and their scripts, and submit nothing"),
	}
}

// addSlurm lets the fit of each method that runs in rounds be submitted to a cluster.
func addSlurm(app *cli.App) {
	for _, m := range roundFits() {
		fit := app.Command(m.kind).Command("fit")
		local := fit.Action
		fit.Flags = append(fit.Flags, slurmFlags()...)
		fit.Action = func(c *cli.Context) error {
			if c.IsSet("slurm") {
				return action(m.runOnSlurm)(c)
			}
			if i := slices.IndexFunc(flagNames(slurmFlags()), c.IsSet); i >= 0 {
				return usagef("--%s needs --slurm", flagNames(slurmFlags())[i])
			}
			return local(c)
		}
	}
}

// slurmRun is a fit that runs as jobs on a cluster.
type slurmRun struct {
	*run
	lento.Outcome // of the planning at first, and then of the jobs
}

func (m roundFit) runOnSlurm(base *run) (result, error) {
	r := &slurmRun{run: base}
	plan, err := r.planSlurm(m)
	if err != nil {
		return result{}, err
	}
	if r.Bool("dry-run") {
		return r.showScripts(plan)
	}
	r.progress.set("submitting", 0)
	sub, err := plan.Submit(r.ctx)
	if err != nil {
		return result{}, err
	}
	if sub.Failure != "" {
		r.Warnings = append(r.Warnings, "this goes on from a run in which "+sub.Failure)
	}
	if sub.Discarded {
		r.Notes = append(r.Notes, "the work files in "+plan.Folder+" were for other options or data, and have been removed")
	}
	switch {
	case sub.Jobs == nil && !sub.Earlier:
		r.Notes = append(r.Notes, r.String("output")+" is up to date, so nothing was submitted")
	case !r.Bool("wait"):
		return r.submissionResult(plan, sub), nil
	default:
		r.say(!r.Bool("quiet"), "%s; waiting for them, with their logs in %s", describeSubmission(sub), plan.Folder)
	}
	return r.awaitFit(plan)
}

// say prints a line at once, if it is wanted, and not over the bar.
func (r *run) say(wanted bool, format string, args ...any) {
	if wanted {
		r.progress.stop()
		line(r.App.ErrWriter, format, args...)
		r.progress = startProgress(r.App.ErrWriter, r.Bool("quiet"))
	}
}

func describeSubmission(sub slurm.Submission) string {
	var ids []string
	for _, j := range sub.Jobs {
		ids = append(ids, j.ID)
	}
	if sub.Earlier {
		return "submitted nothing, since the jobs " + strings.Join(ids, ", ") + " of this fit have not ended"
	}
	return "submitted the jobs " + strings.Join(ids, ", ")
}

func planKeys(plan *slurm.Plan, jobs []slurm.Job, submitted bool) map[string]any {
	listed := []map[string]any{}
	for _, j := range jobs {
		listed = append(listed, map[string]any{"name": plan.Name(j), "round": j.Round, "shares": j.Shares, "id": j.ID})
	}
	return map[string]any{
		"jobs": listed, "submitted": submitted, "rounds": plan.Rounds, "shares": plan.Shares, "folder": plan.Folder,
		"job_name": plan.JobName(),
	}
}

func (r *slurmRun) submissionResult(plan *slurm.Plan, sub slurm.Submission) result {
	r.Notes = append(r.Notes, fmt.Sprintf("%s; the last writes %s. Add --wait to follow them; '%s' cancels them",
		describeSubmission(sub), r.String("output"), plan.CancelLine()))
	return result{value: planKeys(plan, sub.Jobs, !sub.Earlier), outcome: r.Outcome, table: func(w io.Writer) {
		line(w, "job\tstep\tshares")
		for _, j := range sub.Jobs {
			line(w, "%s\t%s\t%s", j.ID, plan.Name(j), cmp.Or(slurm.Ranges(j.Shares), "-"))
		}
		line(w, "\nWork files and logs: %s", plan.Folder)
	}}
}

// showScripts prints the jobs that remain, with JOB1, JOB2 and so on for the numbers that sbatch would give them.
func (r *slurmRun) showScripts(plan *slurm.Plan) (result, error) {
	jobs, errJobs := plan.Remaining()
	home, err := os.Getwd()
	if err := cmp.Or(errJobs, err); err != nil {
		return result{}, err
	}
	if jobs == nil {
		r.Notes = append(r.Notes, r.String("output")+" is up to date, so nothing would be submitted")
	}
	keys, after := planKeys(plan, jobs, false), ""
	var text strings.Builder
	for i, entry := range keys["jobs"].([]map[string]any) {
		command, script := plan.Command(jobs[i], after), plan.Script(jobs[i], home)
		after = fmt.Sprint("JOB", i+1)
		entry["id"], entry["command"], entry["script"] = after, command, script
		line(&text, "# %s: %s\n%s <<'END'\n%sEND\n", after, entry["name"], slurm.Line(command), script)
	}
	if !r.Bool("json") { // not as a table, which would change the tabs in a name
		_, err = io.WriteString(r.App.Writer, text.String())
	}
	return result{value: keys, outcome: r.Outcome, table: func(io.Writer) {}}, err
}

// awaitFit waits for the jobs, and returns what a fit on this machine would.
func (r *slurmRun) awaitFit(plan *slurm.Plan) (result, error) {
	var said []string
	printed, err := plan.Wait(r.ctx, func(p slurm.Progress) {
		if p.Stuck != "" && !slices.Contains(said, p.Stuck) {
			said = append(said, p.Stuck)
			r.say(true, "warning: Slurm holds a job back, for the reason %s; if that will not pass, cancel with '%s'",
				p.Stuck, plan.CancelLine())
		}
		r.progress.set(p.Stage, p.Done)
	})
	r.say(r.Err() != nil, "the jobs go on, and will write %s; the same command follows them again, and '%s' cancels them",
		r.String("output"), plan.CancelLine())
	if err != nil {
		return result{}, err
	}
	var keys map[string]json.RawMessage
	var common lento.Outcome
	if err := errors.Join(json.Unmarshal(printed, &keys), json.Unmarshal(printed, &common)); err != nil {
		return result{}, fmt.Errorf("%s was written, but the result in %s is damaged: %w", r.String("output"), plan.Folder, err)
	}
	r.Hardware = common.Hardware
	const mostLogged = 5 // each share may warn of the same fault, with its own counts
	logged := slices.DeleteFunc(plan.Logged("warning: "), func(w string) bool { return slices.Contains(r.Warnings, w) })
	for _, warning := range slices.Concat(logged[:min(len(logged), mostLogged)], common.Warnings) {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	m, err := lento.Load(plan.Output)
	if err != nil {
		return result{}, err
	}
	return result{value: keys, outcome: r.Outcome, table: func(w io.Writer) { r.modelTable(w, m) }}, nil
}
