#include "translator/driver/Plan.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

namespace penumbra::driver {
namespace {

const Runtime runtime = {"/p", "mpicc", {"/mpi"}, {"-lrt"}, {"-program"}, {"-library"}};
const BackEnd gcc = {false, "#define __GNUC__ 12\n", {}, {}};
const BackEnd clang = {true, "#define __GNUC__ 4\n#define __clang__ 1\n", {}, {}};

llvm::Expected<Options> parse(llvm::StringRef line) {
  std::vector<std::string> words;
  for (llvm::StringRef word : llvm::split(line, ' '))
    words.push_back(word.str());
  return parseOptions(words);
}

Plan plan(llvm::StringRef line, const BackEnd &backEnd = clang) {
  return llvm::cantFail(makePlan(llvm::cantFail(parse(line)), runtime, backEnd, "/T"));
}

Job job(llvm::StringRef line) { return plan(line).compilations.at(0); }

std::string errorOf(llvm::StringRef line) {
  llvm::Expected<Options> options = parse(line);
  return llvm::toString(options ? makePlan(*options, runtime, clang, "/T").takeError()
                                : options.takeError());
}

/// Leaves out what every compile gets, which `TranslatesThenCompiles` checks.
std::string text(std::vector<std::string> words) {
  llvm::erase(words, "-D_XCALABLEMP=1");
  if (const auto ours = llvm::find(words, "/p/include"); ours != words.end())
    words.erase(ours - 1, ours + 1);
  return llvm::join(words, " ");
}

std::string plainCompile(llvm::StringRef line) {
  return text(job(line).commandsWithoutXmp.at(0).words);
}
std::string translatorFlags(llvm::StringRef line) {
  return text(job(line).translation->request.flags);
}
std::string link(llvm::StringRef line) {
  return text(plan(line).link.value().commands.at(0).words);
}

TEST(Plan, TranslatesThenCompiles) {
  const Plan result = plan("-O1 -c src/f.c");
  ASSERT_EQ(result.compilations.size(), 1U);
  const Job &only = result.compilations[0];
  EXPECT_EQ(only.translation->request.path, "src/f.c");
  EXPECT_EQ(llvm::join(only.translation->request.flags, " "), "-xc -D_XCALABLEMP=1");
  EXPECT_EQ(only.translation->output, "/T/0/f.c");
  EXPECT_EQ(llvm::join(only.commands.at(0).words, " "),
            "mpicc -D_XCALABLEMP=1 -O1 -isystem /p/include -c -o f.o "
            "-ffile-prefix-map=/T/0/f.c=src/f.c /T/0/f.c");
  EXPECT_EQ(text(only.commandsWithoutXmp.at(0).words), "mpicc -O1 -c -o f.o src/f.c");
  EXPECT_EQ(text(only.outputs), "f.o");
  EXPECT_FALSE(result.link);
}

TEST(Plan, LinksInTheOrderGiven) {
  EXPECT_EQ(link("-O2 -DX a/f.c -la g.o -Wl,-x b/f.c -L d libh.a -o app"),
            "mpicc -O2 /T/0/f.o -la g.o -Wl,-x /T/1/f.o -L d libh.a -o app "
            "-L/p/lib -Xlinker -rpath -Xlinker /p/lib -program -lrt -Wl,--as-needed -fopenmp -lm");
  EXPECT_EQ(link("-shared f.o"), "mpicc -shared f.o -o a.out -L/p/lib -Xlinker -rpath -Xlinker "
                                 "/p/lib -library -lrt -Wl,--as-needed -fopenmp -lm");
  EXPECT_EQ(link("-r f.o g.o -o h.o"), "mpicc -r f.o g.o -o h.o");
}

TEST(Plan, GivesEachStepItsOwnFlags) {
  const char *line = "-I inc -DA=1 -include x.c -std=c11 --param a=b -Wno-xmp-x -Xlinker y.c -lm "
                     "-fopenmp -v -MD f.c";
  EXPECT_EQ(plan(line).compilations.size(), 1U);
  EXPECT_EQ(translatorFlags(line), "-xc -I inc -DA=1 -include x.c -std=c11 -Wno-xmp-x");
  EXPECT_EQ(plainCompile(line), "mpicc -I inc -DA=1 -include x.c -std=c11 --param a=b -fopenmp -v "
                                "-c -o /T/0/f.o -MD -MF f.d -MQ f.o f.c");
  EXPECT_EQ(text(probeCommand(llvm::cantFail(parse(line)), runtime, "p.c").words),
            "mpicc -std=c11 --param a=b -fopenmp -w -E -P p.c");
}

TEST(Plan, WrappedPreprocessorFlagsActLast) {
  const char *line = "-Wp,-DA=1,-U,B,-v -Xpreprocessor -I -Xpreprocessor inc -DB -c f.c";
  EXPECT_EQ(translatorFlags(line), "-xc -DB -DA=1 -U B -I inc");
  EXPECT_EQ(plainCompile(line), "mpicc -DB -DA=1 -U B -Xpreprocessor -v -I inc -c -o f.o f.c");
}

TEST(Plan, EnablesOpenMPInSourcesOnlyWhenAsked) {
  EXPECT_EQ(plainCompile("f.c"), "mpicc -c -o /T/0/f.o f.c");
  for (const std::string flag : {"-fopenmp", "-omp", "--openmp", "-fopenmp=libomp"})
    EXPECT_TRUE(job(flag + " f.c").translation->request.openMP) << flag;
  for (const std::string flag : {"-fopenmp-simd", "-fopenmp -fno-openmp"})
    EXPECT_FALSE(job(flag + " f.c").translation->request.openMP) << flag;
}

TEST(Plan, TunesGccBeforeTheUsersFlags) {
  EXPECT_EQ(text(plan("-c -O2 f.c", gcc).compilations.at(0).commandsWithoutXmp.at(0).words),
            "mpicc -fvect-cost-model=dynamic --param=vect-max-version-for-alias-checks=100 "
            "-falign-loops=32 -D_XMP_OPTIMIZE=1 -O2 -c -o f.o f.c");
  EXPECT_TRUE(
      optimizationFlags({false, "#define __GNUC__ 9\n#define __NVCOMPILER 1\n", {}, {}}).empty());
}

TEST(Plan, DependenciesComeFromTheSource) {
  const auto lastCommand = [](llvm::StringRef line) {
    return text(job(line).commands.back().words);
  };
  EXPECT_EQ(lastCommand("-MMD -MP -c f.c -o o/f.c.obj"),
            "mpicc -w -MM -MF o/f.c.d -MP -MQ o/f.c.obj f.c");
  EXPECT_EQ(lastCommand("-MD -MFd -MT t -c f.c"), "mpicc -w -M -MF d -MT t f.c");
  EXPECT_EQ(lastCommand("-Wp,-MMD,d -c f.c"), "mpicc -w -MM -MF d -MQ f.o f.c");
  EXPECT_EQ(lastCommand("-MD f.c -o app"), "mpicc -w -M -MF app.d -MQ app f.c");
  EXPECT_EQ(lastCommand("-MM -MG f.c"), "mpicc -MM -MG f.c");
  EXPECT_EQ(text(job("-MD -c f.c").outputs), "f.o f.d");
}

TEST(Plan, TheEarliestGoalWins) {
  EXPECT_EQ(plainCompile("-c -S f.c"), "mpicc -S -o f.s f.c");
  EXPECT_EQ(text(job("-E -c f.c -o f.i").commands.at(0).words), "mpicc -E -o /T/0/f.i f.c");
  EXPECT_EQ(job("-E -c f.c -o f.i").expansion->output, "f.i");
  EXPECT_EQ(text(job("--translate -c f.c").translation->copies), "-");
  EXPECT_TRUE(job("--translate f.c -o g.c").commands.empty());
  EXPECT_TRUE(job("-fsyntax-only f.c").outputs.empty());
}

TEST(Plan, OnlyCIsTranslated) {
  const Plan result = plan("-x c f.txt -x none g.S h.cpp -xc - k.o");
  ASSERT_EQ(result.compilations.size(), 5U);
  EXPECT_EQ(text(result.compilations[0].commandsWithoutXmp.at(0).words),
            "mpicc -c -o /T/0/f.o -x c f.txt");
  EXPECT_FALSE(result.compilations[1].translation);
  EXPECT_FALSE(result.compilations[2].translation);
  EXPECT_TRUE(result.compilations[3].translation->readsStandardInput);
  EXPECT_EQ(text(result.inputs), "f.txt g.S h.cpp k.o");
}

TEST(Plan, AHeaderIsPrecompiledAndNotLinked) {
  EXPECT_FALSE(plan("-x c-header all.inc -o all.gch").link);
  EXPECT_EQ(text(job("-x c-header all.inc -o all.gch").outputs), "all.gch");
  EXPECT_EQ(text(job("d/all.h f.c -o app").outputs), "d/all.h.gch");
  EXPECT_EQ(link("-r d/all.h f.c -o g.o"), "mpicc -r /T/1/f.o -o g.o");
}

TEST(Plan, OmnisOptions) {
  EXPECT_EQ(text(job("--tmp --debug -c d/f.c").translation->copies),
            "__omni_tmp__f.c __omni_tmp__/f.c");
  EXPECT_EQ(job("--stop-pp f.c").expansion->output, "__omni_tmp__/f.i");
  EXPECT_TRUE(job("--stop-frontend f.c").commands.empty());
  EXPECT_EQ(job("--stop-compile f.c").keptObject, "__omni_tmp__/f.o");
  EXPECT_FALSE(plan("--stop-compile f.c").link);
  EXPECT_EQ(plainCompile("--Wp-DA --Wn-O1 --Wf-x --Wx-y --Wb-z --Wl-s --no-ldg --device=V -c f.c"),
            "mpicc -DA -O1 -c -o f.o f.c");
  EXPECT_EQ(link("--Wl-s -r f.o"), "mpicc -s -r f.o -o a.out");
  EXPECT_EQ(job("--profile tlog f.c").translation->request.profile, Profile::All);
  EXPECT_EQ(job("--selective-profile=tlog f.c").translation->request.profile, Profile::Selected);
}

TEST(Plan, QuestionsGoToTheCompiler) {
  EXPECT_EQ(text(job("-dumpversion").commands.at(0).words), "mpicc -dumpversion");
  EXPECT_EQ(text(job("-v").commands.at(0).words), "mpicc -v");
  EXPECT_EQ(job("--cc clang -print-file-name=x").commands.at(0).compiler, "clang");
}

TEST(Plan, Mistakes) {
  EXPECT_EQ(errorOf("-O2 -o f.c"), "no input files");
  EXPECT_EQ(errorOf("f.c -o"), "'-o' needs a value");
  EXPECT_EQ(errorOf("f.c -I"), "'-I' needs a value");
  EXPECT_EQ(errorOf("--cc= f.c"), "'--cc' needs a value");
  EXPECT_EQ(errorOf("-c -"), "standard input needs '-x c' or '-E'");
  EXPECT_EQ(errorOf("-c f.c g.c -o h.o"),
            "'-o' names one file, but each source gives one of its own");
  EXPECT_EQ(errorOf("--translate f.s"), "cannot translate 'f.s': it is not a C source");
  EXPECT_EQ(errorOf("--profile f.c"), "unknown profiler 'f.c'; the choice is 'tlog'");
  EXPECT_EQ(errorOf("-fxmp-chek f.c"), "unknown option '-fxmp-chek'");
  EXPECT_EQ(errorOf("-fxmp-sums=kahan f.c"),
            "'-fxmp-sums=kahan' needs one of the values 'fast', 'exact' and 'serial'");
  EXPECT_EQ(errorOf("--xcalableacc=pgi f.c"), "'--xcalableacc=pgi' is not implemented");
}

TEST(Plan, ChoosesWhatAccMeans) {
  const auto modelOf = [](const std::string &flags) {
    return job(flags + " f.c").translation->request.accelerator;
  };
  for (const char *flags : {"-xacc", "--xcalableacc=omni", "-fopenacc -fopenmp -foffload=x"})
    EXPECT_EQ(modelOf(flags), Accelerator::OpenACC) << flags;
  for (const char *flag : {"-fopenmp-targets=x", "--offload-arch=x", "-foffload=x"}) {
    EXPECT_EQ(modelOf(std::string("-fopenmp ") + flag), Accelerator::OpenMP) << flag;
    EXPECT_EQ(modelOf(flag), Accelerator::None) << flag;
  }
  EXPECT_EQ(modelOf("-fopenmp -fopenacc -fno-openacc"), Accelerator::None);
  EXPECT_EQ(plainCompile("-xacc -c f.c"), "mpicc -fopenacc -D_XCALABLEACC=1 -c -o f.o f.c");
}

TEST(Plan, AProgramFindsClangsOffloadLibrary) {
  BackEnd offloading = clang;
  offloading.offloadLibraryDir = "/llvm";
  EXPECT_TRUE(needsBackEnd(llvm::cantFail(parse("-fopenmp --offload-arch=x f.o"))));
  EXPECT_TRUE(llvm::StringRef(text(plan("f.o", offloading).link->commands.at(0).words))
                  .ends_with("-Xlinker -rpath -Xlinker /llvm"));
}

TEST(Plan, RefusesACompilerThatOnlyParsesOpenACC) {
  const BackEnd pretender = {true, "#define _OPENACC 1\n", {}, {}};
  EXPECT_EQ(llvm::toString(
                makePlan(llvm::cantFail(parse("-xacc f.c")), runtime, pretender, "/T").takeError()),
            "this C compiler does not implement OpenACC; choose one that does, as with --cc=gcc");
}

TEST(BackEnd, IsReadFromTheProbe) {
  const BackEnd backEnd = describeBackEnd(
      clang.predefinedMacros,
      "#include \"...\" starts:\n /quoted\n#include <...> starts:\n /own dir\n /usr\nEnd\n /x\n",
      runtime);
  EXPECT_TRUE(backEnd.isClang);
  EXPECT_EQ(llvm::join(backEnd.systemIncludeDirs, ","), "/p/include,/mpi");
  EXPECT_EQ(llvm::join(backEnd.ownIncludeDirs, ","), "/own dir,/usr");
}

} // namespace
} // namespace penumbra::driver
