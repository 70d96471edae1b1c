// Switches mutants in Go; switch/board.rs describes the board. Each mutated package gets this file.

package runtime

import (
	suitecutSync "sync"
	suitecutSyscall "syscall"
	suitecutUnsafe "unsafe"
)

type suitecutHeader struct {
	active, recording, steps, mostSteps, mostBytes, attached, ranAway, quickSteps uint64
}

var (
	suitecutOnce suitecutSync.Once
	// It allows no step, so the first one attaches.
	suitecutDetached suitecutHeader
	suitecutBoard    = &suitecutDetached
	suitecutMarks    []byte
)

//go:norace
func suitecutAttach() {
	suitecutBoard = suitecutOpen()
}

//go:norace
func suitecutOpen() *suitecutHeader {
	idle := &suitecutHeader{mostSteps: 1 << 63}
	path, named := suitecutSyscall.Getenv("SUITECUT_BOARD")
	if !named {
		path = "@BOARD@"
	}
	file, err := suitecutSyscall.Open(path, suitecutSyscall.O_RDWR, 0)
	if err != nil {
		return idle
	}
	defer suitecutSyscall.Close(file)
	const fromEnd, readableWritable = 2, suitecutSyscall.PROT_READ | suitecutSyscall.PROT_WRITE
	size, _ := suitecutSyscall.Seek(file, 0, fromEnd)
	mapped, err := suitecutSyscall.Mmap(file, 0, int(size), readableWritable, suitecutSyscall.MAP_SHARED)
	if err != nil {
		return idle
	}
	board := (*suitecutHeader)(suitecutUnsafe.Pointer(&mapped[0]))
	suitecutMarks = mapped[suitecutUnsafe.Sizeof(*board):]
	board.attached = 1
	limit := suitecutSyscall.Rlimit{Cur: board.mostBytes, Max: board.mostBytes}
	suitecutSyscall.Setrlimit(suitecutSyscall.RLIMIT_FSIZE, &limit)
	suitecutSyscall.Setrlimit(suitecutSyscall.RLIMIT_DATA, &limit)
	return board
}

// Goroutines may lose some steps to each other, which does no harm.
//
//go:norace
func suitecutStep() {
	board := suitecutBoard
	if board.steps++; board.steps > board.mostSteps {
		suitecutOverstep()
	}
}

//go:norace
func suitecutOverstep() {
	suitecutOnce.Do(suitecutAttach)
	if suitecutBoard.steps > suitecutBoard.mostSteps {
		suitecutBoard.ranAway = 1
		suitecutSyscall.Exit(124)
	}
}

func suitecutSkips(first, last uint64) bool {
	suitecutStep()
	return !suitecutAsks(first, last)
}

//go:norace
func suitecutAsks(first, last uint64) bool {
	return suitecutBoard.recording != 0 || suitecutBoard.active-first <= last-first
}

//go:norace
func suitecutOn(mutant uint64) bool {
	suitecutStep()
	if suitecutBoard.recording != 0 {
		suitecutMarks[2*mutant] = 1
	}
	return suitecutBoard.active == mutant
}

//go:norace
func suitecutOff(mutant uint64) bool {
	return suitecutBoard.active != mutant
}

//go:norace
func suitecutCompares() bool {
	return suitecutBoard.recording == 2
}

//go:norace
func suitecutNote(mutant uint64, differs bool) bool {
	if differs {
		suitecutMarks[2*mutant+1] = 1
	}
	return false
}
