// A row of builds of ci/Jenkinsfile. Usage: builds.groovy GPUQUAL SCRATCH_FOLDER
import org.codehaus.groovy.control.CompilerConfiguration

def (gpuqual, scratch) = args as List
def shell = new GroovyShell(StandIn.classLoader, new CompilerConfiguration(scriptBaseClass: 'StandIn'))
def jenkinsfile = shell.parse(new File('ci/Jenkinsfile').text).class
def cells = ['2xmi210-xnack-off', '2xmi210-xnack-on']
File lastGood = null

// Only one kind of node has an agent; the cells of the others are passed over.
def build = { String title, List<String> node, Map params = [:] ->
  StandIn jenkins = jenkinsfile.newInstance()
  jenkins.root = new File(scratch, title)
  jenkins.lastGood = lastGood
  jenkins.params = [LEVEL: 'standard', FILTER: 'Compute.DotInt8'] + params
  jenkins.agents = ['gpuqual-build': [], 'gpuqual-2xmi210': [gpuqual, 'virtual'] + node + ['--']]
  jenkins.run()
  println "$title: $jenkins.result $jenkins.messages"
  if (jenkins.result == 'SUCCESS') lastGood = jenkins.artifacts
  jenkins
}
def comparison = { StandIn jenkins -> new File(jenkins.artifacts, "results/${cells[0]}/comparison.txt") }
def slowed = ['2xmi210'] + (0..1).collectMany { ['--inject', "slow-compute:gpu=$it,factor=0.75".toString()] }

build('first', ['2xmi210']).with {
  assert result == 'SUCCESS' && published == ['rehearsal'] + cells && !comparison(it).exists()
  assert labels.countBy { it } == ['gpuqual-build': 2, 'gpuqual-2xmi210': 2, 'gpuqual-4xmi250': 2,
                                   'gpuqual-8xmi300x': 2]
}
build('unchanged', ['2xmi210']).with { assert result == 'SUCCESS' && comparison(it).exists() }
build('slower', slowed).with {
  assert result == 'FAILURE' && messages == cells.collect { "$it: worse than in the last good build" }
  assert comparison(it).text.contains('Compute.DotInt8')
}
build('accepted', slowed, [ACCEPT_CHANGES: true]).with { assert result == 'SUCCESS' }
build('inconclusive', slowed + ['--inject', 'xnack-refused']).with {
  assert result == 'UNSTABLE' && messages == ["${cells[1]}: inconclusive"]
  assert published == ['rehearsal'] + cells
}
build('faulty', ['2xmi210', '--inject', 'slow-compute:gpu=1'], [ACCEPT_CHANGES: true]).with {
  assert result == 'FAILURE' && messages == cells.collect { "$it: failed" }
  assert published == ['rehearsal'] + cells
}
