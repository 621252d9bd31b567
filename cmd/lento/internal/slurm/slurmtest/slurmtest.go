// Package slurmtest runs a real Slurm of two nodes on this machine, for the length of a test.
package slurmtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lento/lento/internal/test/testenv"
)

// config has no authentication, and so keeps to the loopback interface. Its intervals are as short as Slurm allows.
const config = `ClusterName=lento
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[3]d
SlurmUser=%[2]s
SlurmdUser=%[2]s
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation=%[1]s/state
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/%%n.pid
SlurmdSpoolDir=%[1]s/%%n
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MaxArraySize=101
KillWait=1
ReturnToService=2
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d CPUs=2
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[5]d CPUs=2
PartitionName=main Nodes=node1,node2 Default=YES MaxTime=10 State=UP
`

// Start starts the daemons, and returns the variable by which Slurm's commands find them. Without Slurm it skips the test.
func Start(t *testing.T) (variable string) {
	t.Helper()
	controller, node := find(t, "slurmctld"), find(t, "slurmd")
	find(t, "sbatch")
	needLoopbackName(t)
	dir, err := os.MkdirTemp("", "slurm") // a test's own folder can be too long for the name of a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	me, err := user.Current()
	must(t, err)
	ports := freePorts(t, 3)
	path := filepath.Join(dir, "slurm.conf")
	must(t, os.WriteFile(path, fmt.Appendf(nil, config, dir, me.Username, ports[0], ports[1], ports[2]), 0o600))
	for _, name := range []string{"state", "node1", "node2"} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	c := cluster{t, dir, "SLURM_CONF=" + path}
	c.daemon("slurmctld", controller, "-D", "-i")
	c.await("the controller to listen", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", ports[0]))
		return err == nil && conn.Close() == nil
	})
	c.daemon("node1", node, "-D", "-N", "node1")
	c.daemon("node2", node, "-D", "-N", "node2")
	c.await("the nodes", func() bool { return c.output("sinfo", "--noheader", "--format=%D %t") == "2 idle" })
	t.Cleanup(func() { // a job that outlived its daemon would stay
		c.output("scancel", "--partition=main")
		c.await("the jobs to end", func() bool { return c.output("squeue", "--noheader") == "" })
	})
	return c.variable
}

type cluster struct {
	t             *testing.T
	dir, variable string
}

func (c cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = []string{c.variable, "PATH=" + os.Getenv("PATH")}, c.dir
	return cmd
}

func (c cluster) output(program string, args ...string) string {
	out, _ := c.command(program, args...).Output() // the callers wait for the answer that they want
	return strings.TrimSpace(string(out))
}

// daemon runs a program until the test ends, and shows its log if the test has failed.
func (c cluster) daemon(name, program string, args ...string) {
	log, err := os.Create(filepath.Join(c.dir, name+".log"))
	must(c.t, err)
	cmd := c.command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		kill := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		_, _, _ = cmd.Wait(), kill.Stop(), log.Close()
		if c.t.Failed() {
			text, _ := os.ReadFile(log.Name())
			c.t.Logf("the end of the log of %s:\n%s", name, text[max(len(text)-2000, 0):])
		}
	})
}

func (c cluster) await(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			c.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func find(t *testing.T, program string) string {
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.Skip(t, program+" is not installed; on Debian, install slurmctld, slurmd and slurm-client")
	return ""
}

// needLoopbackName skips the test unless the machine's name, at whose address the daemons listen, stands for 127.0.0.1.
func needLoopbackName(t *testing.T) {
	name, err := os.Hostname()
	must(t, err)
	if address, err := net.ResolveIPAddr("ip4", name); err != nil || address.String() != "127.0.0.1" {
		testenv.Skip(t, fmt.Sprintf("Slurm would not listen on 127.0.0.1, since /etc/hosts does not give %s that address", name))
	}
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer func() { must(t, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
