# Two like units and their link, for diff_noise.py to change the compiler, flags or link of.
here := $(dir $(lastword $(MAKEFILE_LIST)))
SOURCE = words.cpp
FLAGS = -O0
PIC = -fPIC

libexample.so: 0.o 1.o
	$(CXX) -shared $^ $(LINK) -o $@

0.o 1.o: %.o:
	$(CXX) $(LANGUAGE) -g -w $(PIC) -DUNIT=$* -DKERNELS=1 -Dlaunch_all=launch_$* $(FLAGS) -c $(here)$(SOURCE) -o $@
