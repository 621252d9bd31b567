package slurm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// JobName is the name of all the plan's jobs, by which squeue and scancel find them.
func (p *Plan) JobName() string { return fmt.Sprintf("lento-%.5x", sha256.Sum256([]byte(p.Folder))) }

// CancelLine is the command that cancels the plan's jobs.
func (p *Plan) CancelLine() string { return "scancel --name=" + p.JobName() }

// call runs one of Slurm's commands, and returns what it prints.
func call(ctx context.Context, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	// These would hide jobs from the lists, or stand in for options that the plan decides.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"SQUEUE_", "SCANCEL_", "SBATCH_ARRAY_INX=", "SBATCH_WAIT=", "SBATCH_ERROR="},
			func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch message := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case message != "":
		return "", errors.New(message)
	}
	return "", fmt.Errorf("%s: %w", command[0], err)
}

// checkClient returns an error unless this machine can submit jobs and follow them.
func checkClient() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on the PATH; run this on a login node, or see the scripts with --dry-run", name)
		}
	}
	if os.Getenv("SBATCH_CLUSTERS") != "" {
		return errors.New("SBATCH_CLUSTERS sends jobs where squeue does not look; name one cluster in SLURM_CLUSTERS instead")
	}
	if clusters := os.Getenv("SLURM_CLUSTERS"); strings.Contains(clusters, ",") || strings.EqualFold(clusters, "all") {
		return fmt.Errorf("SLURM_CLUSTERS=%s could send the jobs to different clusters, where they cannot wait for each other; "+
			"name one cluster", clusters)
	}
	return nil
}

func (p *Plan) sbatch(ctx context.Context, j Job, after, script string) (id string, err error) {
	out, err := call(ctx, append(p.Command(j, after), script)...)
	if err != nil {
		if strings.Contains(err.Error(), "job array specification") {
			err = fmt.Errorf("%w (the shares must be fewer than MaxArraySize; see 'scontrol show config')", err)
		}
		return "", err
	}
	// A site's wrapper may print more, and the cluster's name may follow a semicolon.
	for _, line := range slices.Backward(strings.Split(out, "\n")) {
		id, _, _ = strings.Cut(strings.TrimSpace(line), ";")
		if _, err := strconv.ParseUint(id, 10, 64); err == nil {
			return id, nil
		}
	}
	return "", fmt.Errorf("sbatch gave no job number, but %q", strings.TrimSpace(out))
}

// entry is a job, or a task of an array, as squeue lists it.
type entry struct {
	id            string // 12, or 12_3
	state, reason string
}

// queue is what the controller remembers of a plan's jobs. It forgets those that have ended after some minutes.
type queue []entry

// squeue lists the plan's jobs. With one user named, the controller sends only that user's jobs, and not all.
func (p *Plan) squeue(ctx context.Context) (q queue, err error) {
	out, err := call(ctx, "squeue", "--user="+strconv.Itoa(os.Getuid()), "--name="+p.JobName(),
		"--all", "--array", "--states=all", "--noheader", "--format=%i|%T|%r")
	for line := range strings.Lines(out) {
		if cells := strings.SplitN(strings.TrimSpace(line), "|", 3); len(cells) == 3 {
			q = append(q, entry{cells[0], cells[1], cells[2]})
		}
	}
	return q, err
}

func (e entry) hasEnded() bool {
	return slices.Contains([]string{
		"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED", "REVOKED",
	}, e.state)
}

// hold returns why the job waits for something other than its turn, or nothing if it does not.
func (e entry) hold() string {
	usual := []string{"None", "Resources", "Priority", "Dependency", "DependencyNeverSatisfied", "BeginTime", "JobArrayTaskLimit"}
	switch {
	case slices.Contains([]string{"SPECIAL_EXIT", "REQUEUE_HOLD", "RESV_DEL_HOLD"}, e.state):
		return e.state
	case e.state == "PENDING" && !slices.Contains(usual, e.reason):
		return e.reason
	}
	return ""
}

func (q queue) isBusy() bool {
	return slices.ContainsFunc(q, func(e entry) bool { return !e.hasEnded() })
}

// state returns that of a job or task, or nothing if it is forgotten.
func (q queue) state(id string) string {
	if i := slices.IndexFunc(q, func(e entry) bool { return e.id == id }); i >= 0 {
		return q[i].state
	}
	return ""
}
