// Switches mutants in Go; switch/board.rs describes the board. Each mutated package gets this file.

package runtime

import (
	suitecutSync "sync"
	suitecutAtomic "sync/atomic"
	suitecutSyscall "syscall"
	suitecutUnsafe "unsafe"
)

type suitecutHeader struct {
	active, recording, steps, mostSteps, mostBytes, attached, ranAway, unused uint64
}

var (
	suitecutOnce  suitecutSync.Once
	suitecutBoard *suitecutHeader
	suitecutMarks []byte
)

func suitecutAttach() {
	suitecutBoard = &suitecutHeader{mostSteps: 1 << 63}
	path, named := suitecutSyscall.Getenv("SUITECUT_BOARD")
	if !named {
		path = "@BOARD@"
	}
	file, err := suitecutSyscall.Open(path, suitecutSyscall.O_RDWR, 0)
	if err != nil {
		return
	}
	defer suitecutSyscall.Close(file)
	const fromEnd, readableWritable = 2, suitecutSyscall.PROT_READ | suitecutSyscall.PROT_WRITE
	size, _ := suitecutSyscall.Seek(file, 0, fromEnd)
	mapped, err := suitecutSyscall.Mmap(file, 0, int(size), readableWritable, suitecutSyscall.MAP_SHARED)
	if err != nil {
		return
	}
	suitecutBoard = (*suitecutHeader)(suitecutUnsafe.Pointer(&mapped[0]))
	suitecutMarks = mapped[suitecutUnsafe.Sizeof(*suitecutBoard):]
	suitecutBoard.attached = 1
	limit := suitecutSyscall.Rlimit{Cur: suitecutBoard.mostBytes, Max: suitecutBoard.mostBytes}
	suitecutSyscall.Setrlimit(suitecutSyscall.RLIMIT_FSIZE, &limit)
	suitecutSyscall.Setrlimit(suitecutSyscall.RLIMIT_DATA, &limit)
}

func suitecutOn(mutant uint64) bool {
	suitecutOnce.Do(suitecutAttach)
	if suitecutAtomic.AddUint64(&suitecutBoard.steps, 1) > suitecutBoard.mostSteps {
		suitecutBoard.ranAway = 1
		suitecutSyscall.Exit(124)
	}
	if suitecutBoard.recording != 0 {
		suitecutMarks[2*mutant] = 1
	}
	return suitecutBoard.active == mutant
}

func suitecutOff(mutant uint64) bool {
	return suitecutBoard.active != mutant
}

func suitecutCompares() bool {
	return suitecutBoard.recording == 2
}

func suitecutNote(mutant uint64, differs bool) bool {
	if differs {
		suitecutMarks[2*mutant+1] = 1
	}
	return false
}
