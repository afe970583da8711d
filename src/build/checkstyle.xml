<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
        "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout is the formatter's job and bugs are Error Prone's. These rules keep the code easy to read. -->
<module name="Checker">
  <module name="JavadocPackage"/>
  <!-- A package is described once, beside its source. -->
  <module name="SuppressionSingleFilter">
    <property name="checks" value="JavadocPackage"/>
    <property name="files" value="[/\\]src[/\\]test[/\\]"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="RedundantImport"/>
    <module name="OneTopLevelClass"/>
    <module name="MissingJavadocType">
      <property name="excludeScope" value="nothing"/>
      <property name="id" value="typeJavadoc"/>
    </module>
    <module name="SuppressionXpathSingleFilter">
      <property name="id" value="typeJavadoc"/>
      <property name="query" value="//OBJBLOCK/*"/>
    </module>

    <module name="PackageName"/>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="ParameterName"/>
    <module name="LocalVariableName"/>

    <module name="NeedBraces"/>
    <module name="ModifierOrder"/>
    <module name="MultipleVariableDeclarations"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="MethodLength">
      <property name="max" value="80"/>
    </module>
    <module name="NestedIfDepth">
      <property name="max" value="3"/>
    </module>
    <module name="TodoComment">
      <property name="format" value="TODO|FIXME"/>
    </module>
  </module>
</module>
