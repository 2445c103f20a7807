// Just enough of Jenkins to run ci/Jenkinsfile. An unknown directive, step or argument is an error.
// Agents are folders, and `sh` is real: on an agent with GPUs it runs in a virtual node.

class StepFailed extends RuntimeException {
  StepFailed(String message) { super(message) }
}

// The calls that a block of directives makes.
class Directives {
  List<List> calls = []

  static Directives of(Closure block, List<String> allowed) {
    def directives = new Directives()
    block.rehydrate(directives, block.owner, block.thisObject).with {
      it.resolveStrategy = Closure.DELEGATE_FIRST
      it.call()
    }
    assert allowed.containsAll(directives.calls*.first())
    directives
  }

  def methodMissing(String name, arguments) { calls << [name, arguments as List]; null }

  List<List> all(String name) { calls.findAll { it[0] == name }*.last() }

  def one(String name) {
    assert all(name).size() <= 1
    all(name)[0]?.getAt(0)
  }
}

abstract class StandIn extends Script {
  static final RESULTS = ['SUCCESS', 'UNSTABLE', 'FAILURE']

  File root
  File lastGood                      // the artifacts of the last stable build, if any
  Map<String, List<String>> agents   // by label: how to start a program there
  Map params = [:]
  Map env = [JOB_NAME: 'folder/gpuqual']

  String result = 'SUCCESS'
  List<String> messages = []
  List<String> labels = []
  List<String> published = []
  File getArtifacts() { new File(root, 'artifacts') }

  File workspace
  String agent

  // A Script would put these fields in its binding.
  void setProperty(String name, value) {
    hasProperty(name) ? metaClass.setProperty(this, name, value) : super.setProperty(name, value)
  }

  def pipeline(Closure block) {
    binding.none = 'none'
    binding.scm = 'scm'
    def top = Directives.of(block, ['agent', 'options', 'parameters', 'environment', 'stages'])
    assert top.one('agent') == 'none'
    Directives.of(top.one('options'), ['buildDiscarder', 'logRotator', 'copyArtifactPermission',
                                       'disableConcurrentBuilds', 'skipDefaultCheckout'])
    Directives.of(top.one('parameters'), ['choice', 'string', 'booleanParam']).calls.each {
      Map declared = it[1][0]
      params.putIfAbsent(declared.name, declared.choices?.first() ?: declared.defaultValue)
    }
    Directives.of(top.one('environment'), [])
    env += binding.variables.findAll { it.key.startsWith('GPUQUAL_') }
    runStages(top.one('stages'))
  }

  // A failure ends a row of stages, but not the other cells of a matrix.
  boolean runStages(Closure block) {
    Directives.of(block, ['stage']).all('stage').every { name, body ->
      def stage = Directives.of(body, ['agent', 'options', 'steps', 'post', 'matrix'])
      assert !stage.one('steps') != !stage.one('matrix')
      stage.one('matrix') ? runMatrix(stage.one('matrix')) : runSteps(stage)
    }
  }

  boolean runMatrix(Closure block) {
    def matrix = Directives.of(block, ['axes', 'stages'])
    def axes = Directives.of(matrix.one('axes'), ['axis']).all('axis').collect {
      def axis = Directives.of(it[0], ['name', 'values'])
      axis.all('values')[0].collect { value -> [(axis.one('name')): value] }
    }
    axes.combinations().collect { cell ->
      env += cell.sum()
      binding.variables.putAll(cell.sum())
      runStages(matrix.one('stages'))
    }.every()
  }

  boolean runSteps(Directives stage) {
    assert Directives.of(stage.one('options'), ['timeout']).one('timeout').time > 0
    agent = Directives.of(stage.one('agent'), ['label']).one('label')
    labels << agent
    if (!agents.containsKey(agent)) return true
    workspace = new File(root, "workspace of $agent")
    workspace.mkdirs()
    def blocks = [stage.one('steps')]
    if (stage.one('post')) blocks << Directives.of(stage.one('post'), ['always']).one('always')
    blocks.collect { steps ->
      try {
        steps.rehydrate(this, this, this).call()
        true
      } catch (StepFailed failure) {
        worsen('FAILURE', failure.message)
        false
      }
    }.every()
  }

  void worsen(String to, String message) {
    result = [result, to].max { RESULTS.indexOf(it) }
    messages << message
  }

  static int copyMatching(File from, String patterns, File to) {
    def matchers = patterns.split(',').collect { from.toPath().fileSystem.getPathMatcher("glob:$it") }
    int count = 0
    from.eachFileRecurse(groovy.io.FileType.FILES) { file ->
      def relative = from.toPath().relativize(file.toPath())
      if (!matchers.any { it.matches(relative) }) return
      def copy = new File(to, relative.toString())
      copy.parentFile.mkdirs()
      copy.bytes = file.bytes
      copy.executable = file.canExecute()
      ++count
    }
    count
  }

  static void expect(Map arguments, List<String> names) { assert names.containsAll(arguments.keySet()) }

  // The steps.

  def sh(String script) {
    if (sh(script: script, returnStatus: true) != 0) throw new StepFailed("$script failed")
  }

  int sh(Map arguments) {
    assert arguments.keySet() == ['script', 'returnStatus'] as Set && arguments.returnStatus
    // The tarball is built already.
    String script = arguments.script == 'ci/jenkins/build' ? 'cp "$TARBALL" gpuqual.tar.gz' : arguments.script
    def builder = new ProcessBuilder(agents[agent] + ['sh', '-ec', script])
    builder.environment().putAll(env.collectEntries { [it.key, it.value.toString()] })
    builder.directory(workspace).redirectErrorStream(true)
    builder.redirectOutput(ProcessBuilder.Redirect.appendTo(new File(root, 'console.txt')))
    builder.start().waitFor()
  }

  def checkout(String scm) { copyMatching(new File('ci'), 'jenkins/*', new File(workspace, 'ci')) }

  def deleteDir() { assert workspace.deleteDir() && workspace.mkdirs() }

  def stash(Map arguments) {
    expect(arguments, ['name', 'includes'])
    assert copyMatching(workspace, arguments.includes, new File(root, arguments.name)) > 0
  }

  def unstash(String name) { copyMatching(new File(root, name), '**', workspace) }

  def lastSuccessful(Map arguments) { arguments }

  def copyArtifacts(Map arguments) {
    expect(arguments, ['projectName', 'selector', 'filter', 'target', 'optional'])
    assert arguments.projectName == '/folder/gpuqual' && arguments.selector == [stable: true]
    def copied = lastGood ? copyMatching(lastGood, arguments.filter, new File(workspace, arguments.target)) : 0
    if (copied == 0 && !arguments.optional) throw new StepFailed('nothing to copy')
  }

  def archiveArtifacts(Map arguments) {
    expect(arguments, ['artifacts', 'allowEmptyArchive'])
    copyMatching(workspace, arguments.artifacts, artifacts)
  }

  def junit(Map arguments) {
    expect(arguments, ['testResults', 'allowEmptyResults', 'skipMarkingBuildUnstable', 'skipMarkingStageUnstable'])
    def file = new File(workspace, arguments.testResults)
    if (file.exists() && new XmlSlurper().parse(file).testsuite.testcase.size() > 0) {
      published << file.parentFile.name
    }
  }

  def unstable(String message) { worsen('UNSTABLE', message) }

  def error(String message) { throw new StepFailed(message) }
}
