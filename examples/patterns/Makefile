# make && ./patterns spots.in
# make CC="xmpcc -fxmp-parallelize" && mpirun -n 4 ./patterns spots.in

CFLAGS = -O2 -Wall -Wextra

patterns: main.o libmodel.a
	$(CC) $(LDFLAGS) -o $@ $^

libmodel.a: input.o model.o picture.o
	$(AR) rcs $@ $^

main.o input.o model.o picture.o: patterns.h

clean:
	$(RM) patterns libmodel.a *.o *.pgm

.PHONY: clean
